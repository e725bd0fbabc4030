#include "format/object/identity.h"

#include "format/object/object_format.h"
#include "format/support/endian.h"

#include <errno.h>
#include <stdlib.h>
#include <xxhash.h>

enum { READ_SIZE = 1 << 16 };

struct section_hasher {
    const struct object_file *binary;
    struct error *error;
    XXH3_state_t *state;
    uint8_t *buffer;
};

static bool is_code_section(const struct object_section *section)
{
    return section->loaded && section->executable;
}

/* `.debug_gdb_scripts` may be loaded, and then it survives `strip`. */
static bool is_debug_section(const struct object_section *section)
{
    return !section->loaded && section_is_dwarf(section, nullptr);
}

static bool is_any_section(const struct object_section *)
{
    return true;
}

/* The address counts, since the same bytes linked elsewhere need another index. */
static bool hash_section(const struct section_hasher *hasher, const struct object_section *section)
{
    uint8_t extent[16];
    store_le64(extent, section->loaded ? section->address : 0);
    store_le64(extent + 8, section->size);
    XXH3_128bits_update(hasher->state, extent, sizeof extent);
    for (uint64_t done = 0; done < section->size; done += READ_SIZE) {
        size_t size = section->size - done < READ_SIZE ? (size_t)(section->size - done) : READ_SIZE;
        if (!object_file_read(hasher->binary, section->offset + done, size, hasher->error,
                              hasher->buffer))
            return false;
        XXH3_128bits_update(hasher->state, hasher->buffer, size);
    }
    return true;
}

static bool hash_sections(const struct section_hasher *hasher,
                          bool (*is_selected)(const struct object_section *), uint8_t *hash)
{
    const struct object_file *binary = hasher->binary;
    uint64_t total = 0;
    XXH3_128bits_reset(hasher->state);
    for (size_t i = 0; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (!section->stored || section->size == 0 || !is_selected(section))
            continue;
        /* Otherwise a small file could have its bytes read once for each of its sections. */
        total += section->size;
        if (total > binary->size)
            return error_set(hasher->error, ERROR_MALFORMED, "%s: %s overlaps other sections",
                             binary->path, section->name);
        if (!hash_section(hasher, section))
            return false;
    }
    if (total) {
        XXH128_canonical_t digest;
        XXH128_canonicalFromHash(&digest, XXH3_128bits_digest(hasher->state));
        memcpy(hash, digest.digest, ID_HASH_SIZE);
    }
    return true;
}

bool identity_compute(const struct object_file *binary, struct error *error, struct identity *id)
{
    if (binary->id.kind) {
        *id = binary->id;
        return true;
    }
    *id = (struct identity){.kind = ID_HASHES, .size = 2 * ID_HASH_SIZE};
    struct section_hasher hasher = {binary, error, XXH3_createState(), malloc(READ_SIZE)};
    bool ok = hasher.state && hasher.buffer;
    if (!ok) {
        errno = ENOMEM;
        error_set_errno(error, "cannot read %s", binary->path);
    }
    ok = ok && hash_sections(&hasher, is_code_section, id->bytes) &&
         (!object_file_has_dwarf(binary) ||
          hash_sections(&hasher, is_debug_section, id->bytes + ID_HASH_SIZE)) &&
         (!binary->format->is_debug_information ||
          hash_sections(&hasher, is_any_section, id->bytes + ID_HASH_SIZE));
    XXH3_freeState(hasher.state);
    free(hasher.buffer);
    return ok;
}

static bool is_hash_absent(const uint8_t *hash)
{
    static const uint8_t zeros[ID_HASH_SIZE];
    return memcmp(hash, zeros, ID_HASH_SIZE) == 0;
}

bool identity_matches(const struct identity *index, const struct identity *binary)
{
    /* GSYM does not say whether its UUID is a GNU build ID, so that kind stands for both. */
    bool has_same_kind =
        index->kind == binary->kind || (index->kind == ID_GNU && binary->kind == ID_UUID);
    if (!has_same_kind || index->size != binary->size)
        return false;
    if (binary->kind == ID_HASHES) {
        const uint8_t *debug = binary->bytes + ID_HASH_SIZE;
        if (is_hash_absent(debug) && !is_hash_absent(binary->bytes)) /* stripped */
            return memcmp(index->bytes, binary->bytes, ID_HASH_SIZE) == 0;
        if (is_hash_absent(binary->bytes) && !is_hash_absent(debug)) /* a separate debug file */
            return memcmp(index->bytes + ID_HASH_SIZE, debug, ID_HASH_SIZE) == 0;
    }
    return memcmp(index->bytes, binary->bytes, binary->size) == 0;
}

bool identity_is_build(const struct identity *index, const struct identity *build)
{
    return index->kind != ID_HASHES && index->size == build->size &&
           memcmp(index->bytes, build->bytes, build->size) == 0;
}

struct identity identity_create(unsigned kind, const uint8_t *bytes, size_t size)
{
    struct identity id = {.kind = (uint8_t)kind};
    if (size <= BINARY_ID_MAX) {
        id.size = (uint8_t)size;
        memcpy(id.bytes, bytes, size);
    }
    return id;
}

char *identity_format_hex(const struct identity *id, char text[ID_TEXT_SIZE])
{
    static const char digits[] = "0123456789abcdef";
    char *end = text;
    for (size_t i = 0; i < id->size; i++) {
        *end++ = digits[id->bytes[i] >> 4];
        *end++ = digits[id->bytes[i] & 15];
    }
    *end = '\0';
    return text;
}
