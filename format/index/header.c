#include "format/index/header.h"

#include "format/index/header_fields.h"
#include "format/object/identity.h"

#include <xxhash.h>

static enum header_status read_directory(const uint8_t *bytes, struct header *header)
{
    uint64_t count = load_le32(bytes + AT_PART_COUNT);
    uint64_t limit = header->content_size - IMAGE_PADDING;
    if (count > ENTRIES_MAX || AT_DIRECTORY + count * ENTRY_BYTES > limit)
        return HEADER_DAMAGED;
    for (const uint8_t *entry = bytes + AT_DIRECTORY; count-- > 0; entry += ENTRY_BYTES) {
        uint32_t kind = load_le32(entry + ENTRY_KIND) - 1;
        struct part part = {.offset = load_le64(entry + ENTRY_OFFSET),
                            .size = load_le64(entry + ENTRY_SIZE),
                            .count = load_le32(entry + ENTRY_COUNT),
                            .parameter = load_le32(entry + ENTRY_PARAMETER)};
        if (part.offset > limit || part.size > limit - part.offset)
            return HEADER_DAMAGED;
        if (kind < PART_COUNT) {
            if (!table_validate_size(&part, part_get_schema(kind)))
                return HEADER_DAMAGED;
            header->parts[kind] = part;
        } else if (load_le32(entry + ENTRY_FLAGS) & ENTRY_REQUIRED) {
            return HEADER_TOO_NEW;
        }
    }
    return HEADER_OK;
}

enum header_status header_read(const uint8_t *bytes, uint64_t size, struct header *header)
{
    *header = (struct header){};
    if (size == 0 || memcmp(bytes, INDEX_MAGIC, size < MAGIC_SIZE ? size : MAGIC_SIZE) != 0)
        return HEADER_NO_INDEX;
    if (size < AT_FLAGS)
        return HEADER_WRONG_SIZE;
    uint64_t content_size = header->content_size = load_le64(bytes + AT_CONTENT_SIZE);
    if (content_size > size || size - content_size != count_chunks(content_size) * CHECKSUM_SIZE)
        return HEADER_WRONG_SIZE;
    header->content_hash = load_le64(bytes + AT_CONTENT_HASH);
    if (load_le32(bytes + content_size) !=
        compute_chunk_checksum(bytes, content_size, header->content_hash, 0))
        return HEADER_DAMAGED;
    header->version = load_le32(bytes + AT_VERSION);
    if (header->version > FORMAT_VERSION)
        return HEADER_TOO_NEW;
    if (header->version == 0 || content_size < AT_DIRECTORY + IMAGE_PADDING)
        return HEADER_DAMAGED;

    header->flags = load_le32(bytes + AT_FLAGS);
    header->detail = bytes[AT_DETAIL];
    header->missing = bytes[AT_MISSING];
    header->address_size = bytes[AT_ADDRESS_SIZE];
    memcpy(header->arch, bytes + AT_ARCH, BINARY_ARCH_SIZE - 1);
    header->id.kind = bytes[AT_ID_KIND];
    header->id.size = bytes[AT_ID_SIZE];
    memcpy(header->id.bytes, bytes + AT_ID, BINARY_ID_MAX);
    if (header->id.size > BINARY_ID_MAX || header->detail > DETAIL_FUNCTIONS ||
        header->id.kind < ID_GNU || (header->address_size != 4 && header->address_size != 8))
        return HEADER_DAMAGED;
    return header->id.kind > ID_HASHES ? HEADER_TOO_NEW : read_directory(bytes, header);
}

uint64_t compute_content_hash(const uint8_t *bytes, uint64_t content_size)
{
    return XXH3_64bits(bytes + AT_FLAGS, content_size - AT_FLAGS);
}

bool image_verify_content_hash(const struct image *image)
{
    return compute_content_hash(image->bytes, image->content_size) == image->content_hash;
}
