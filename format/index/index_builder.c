#include "format/index/index_builder.h"

#include "format/index/header_fields.h"
#include "format/object/identity.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

void image_write_checksums(uint8_t *bytes, uint64_t content_size)
{
    uint64_t hash = compute_content_hash(bytes, content_size);
    store_le64(bytes + AT_CONTENT_SIZE, content_size);
    store_le64(bytes + AT_CONTENT_HASH, hash);
    for (uint64_t chunk = 0; chunk < count_chunks(content_size); chunk++)
        store_le32(bytes + content_size + chunk * CHECKSUM_SIZE,
                   compute_chunk_checksum(bytes, content_size, hash, chunk));
}

static uint32_t count_present_parts(const struct header *header)
{
    uint32_t count = 0;
    for (enum part_kind kind = 0; kind < PART_COUNT; kind++)
        count += part_is_present(kind, &header->parts[kind]);
    return count;
}

static void write_header(const struct header *header, uint8_t *bytes)
{
    memcpy(bytes, INDEX_MAGIC, MAGIC_SIZE);
    store_le32(bytes + AT_VERSION, FORMAT_VERSION);
    store_le32(bytes + AT_PART_COUNT, count_present_parts(header));
    store_le32(bytes + AT_FLAGS, header->flags);
    bytes[AT_DETAIL] = header->detail;
    bytes[AT_MISSING] = header->missing;
    bytes[AT_ADDRESS_SIZE] = header->address_size;
    memcpy(bytes + AT_ARCH, header->arch, strnlen(header->arch, BINARY_ARCH_SIZE - 1));
    bytes[AT_ID_KIND] = header->id.kind;
    bytes[AT_ID_SIZE] = header->id.size;
    memcpy(bytes + AT_ID, header->id.bytes, header->id.size);
    uint8_t *entry = bytes + AT_DIRECTORY;
    for (uint32_t kind = 0; kind < PART_COUNT; kind++) {
        const struct part *part = &header->parts[kind];
        if (!part_is_present(kind, part))
            continue;
        store_le32(entry + ENTRY_KIND, kind + 1);
        store_le32(entry + ENTRY_FLAGS, kind < REQUIRED_PART_COUNT ? ENTRY_REQUIRED : 0);
        store_le32(entry + ENTRY_COUNT, part->count);
        store_le32(entry + ENTRY_PARAMETER, part->parameter);
        store_le64(entry + ENTRY_OFFSET, part->offset);
        store_le64(entry + ENTRY_SIZE, part->size);
        entry += ENTRY_BYTES;
    }
}

void index_builder_set_fingerprint(struct index_builder *builder,
                                   const struct fingerprint *fingerprint)
{
    uint32_t count = FINGERPRINT_FIELD_COUNT;
    while (count && !fingerprint->hashes[count - 1])
        count--;
    builder->header.id = fingerprint->id;
    builder->header.parts[PART_FINGERPRINT].count = count;
    for (size_t field = 0; field < count; field++)
        spill_buffer_append(&builder->parts[PART_FINGERPRINT],
                            &(uint64_t){htole64(fingerprint->hashes[field])}, sizeof(uint64_t));
}

void index_builder_set_soname(struct index_builder *builder, const char *soname)
{
    builder->header.parts[PART_SONAME].count = 1;
    spill_buffer_append(&builder->parts[PART_SONAME], soname, strlen(soname));
}

void index_builder_free(struct index_builder *builder)
{
    for (size_t kind = 0; kind < PART_COUNT; kind++)
        spill_buffer_free(&builder->parts[kind]);
}

/* Sets each part's offset and size, and returns the size of the content. */
static uint64_t lay_out_parts(struct index_builder *builder)
{
    struct part *parts = builder->header.parts;
    for (size_t kind = 0; kind < PART_COUNT; kind++)
        parts[kind].size = builder->parts[kind].size;
    uint64_t offset = AT_DIRECTORY + count_present_parts(&builder->header) * ENTRY_BYTES;
    for (size_t kind = 0; kind < PART_COUNT; kind++) {
        parts[kind].offset = offset;
        offset += parts[kind].size;
    }
    return offset + IMAGE_PADDING;
}

/* Fills `bytes` with the content from `offset` on. The header's hash and size are left zero. */
static void read_content(const struct index_builder *builder, uint64_t offset, size_t size,
                         uint8_t *bytes)
{
    memset(bytes, 0, size);
    if (offset == 0)
        write_header(&builder->header, bytes);
    for (size_t kind = 0; kind < PART_COUNT; kind++) {
        const struct part *part = &builder->header.parts[kind];
        uint64_t start = MAX(part->offset, offset);
        uint64_t end = MIN(part->offset + part->size, offset + size);
        if (start < end)
            spill_buffer_read(&builder->parts[kind], start - part->offset, end - start,
                              bytes + (start - offset));
    }
}

/* The checksums depend on the hash of the whole content, so that is read twice. */
uint64_t index_builder_write(struct index_builder *builder, index_sink *sink, void *context)
{
    enum { BUFFER_SIZE = 32 * CHUNK_SIZE };
    uint64_t content_size = lay_out_parts(builder);
    uint8_t *buffer = memory_allocate(MIN(content_size, BUFFER_SIZE));
    XXH3_state_t hasher;
    XXH3_64bits_reset(&hasher);
    for (uint64_t offset = 0; offset < content_size; offset += BUFFER_SIZE) {
        size_t size = MIN(content_size - offset, BUFFER_SIZE);
        size_t unhashed_size = offset ? 0 : AT_FLAGS;
        read_content(builder, offset, size, buffer);
        XXH3_64bits_update(&hasher, buffer + unhashed_size, size - unhashed_size);
    }
    uint64_t hash = XXH3_64bits_digest(&hasher);

    byte_vector checksums = {};
    bool goes_on = true;
    for (uint64_t offset = 0; goes_on && offset < content_size; offset += BUFFER_SIZE) {
        size_t size = MIN(content_size - offset, BUFFER_SIZE);
        read_content(builder, offset, size, buffer);
        if (offset == 0) {
            store_le64(buffer + AT_CONTENT_SIZE, content_size);
            store_le64(buffer + AT_CONTENT_HASH, hash);
        }
        for (size_t start = 0; start < size; start += CHUNK_SIZE)
            byte_vector_append_uint(
                &checksums,
                hash_chunk(buffer + start, content_size, hash, (offset + start) / CHUNK_SIZE),
                CHECKSUM_SIZE);
        goes_on = sink(context, buffer, size);
    }
    uint64_t index_size = goes_on && sink(context, checksums.items, checksums.count)
                              ? content_size + checksums.count
                              : 0;
    VECTOR_FREE(&checksums);
    memory_free(buffer);
    index_builder_free(builder);
    return index_size;
}

static bool append_bytes(void *context, const void *bytes, size_t size)
{
    VECTOR_APPEND((byte_vector *)context, bytes, size);
    return true;
}

byte_vector index_builder_finish(struct index_builder *builder)
{
    byte_vector index = {};
    index_builder_write(builder, append_bytes, &index);
    return index;
}
