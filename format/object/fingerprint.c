#include "format/object/fingerprint.h"

#include "format/object/debug_file_paths.h"
#include "format/object/identity.h"
#include "format/object/object_format.h"
#include "format/object/symbol_check.h"
#include "format/support/endian.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

enum {
    SAMPLE_COUNT = 16,
    SAMPLE_SIZE = 2048,
    BLOCK_SIZE = 16384,
    SAMPLED_DYNSYM_SIZE_MAX = 64 << 10,
};

static uint64_t hash_pair(uint64_t first, uint64_t second, uint64_t seed)
{
    uint8_t bytes[16];
    store_le64(bytes, first);
    store_le64(bytes + 8, second);
    return XXH3_64bits_withSeed(bytes, sizeof bytes, seed);
}

/* Each block's hash seeds the next, which needs no allocated state. */
static bool hash_range(const struct object_file *binary, uint64_t offset, uint64_t size,
                       struct error *error, uint64_t *hash)
{
    uint8_t block[BLOCK_SIZE];
    for (uint64_t done = 0; done < size; done += sizeof block) {
        size_t block_size = (size_t)MIN(size - done, sizeof block);
        if (!object_file_read(binary, offset + done, block_size, error, block))
            return false;
        *hash = hash_pair(XXH3_64bits(block, block_size), block_size, *hash);
    }
    return true;
}

/* The distance between SAMPLE_COUNT windows that are spread over `size` bytes. */
static uint64_t get_stride(uint64_t size, uint64_t window)
{
    return MAX((size + SAMPLE_COUNT - 1) / SAMPLE_COUNT, window);
}

/* ---- Sections ---- */

static bool has_code(const struct object_file *, const struct object_section *section)
{
    return section->loaded && section->executable && section->stored;
}

/* Excludes what patchelf rewrites, and an index that was embedded after the conversion. */
static bool has_data(const struct object_file *binary, const struct object_section *section)
{
    switch (section->type) {
    case SHT_DYNAMIC:
    case SHT_DYNSYM:
    case SHT_STRTAB:
    case SHT_GNU_verdef:
    case SHT_GNU_verneed:
    case SHT_GNU_versym:
    case SHT_NOTE:
        return false;
    default:
        return section->loaded && !section->executable && section->stored &&
               strcmp(section->name, ".interp") != 0 &&
               strcmp(section->name, binary->format->index_section_name) != 0;
    }
}

/* Fails past the file's size, or a small file could be read once for each of its sections. */
static bool sum_section_sizes(const struct object_file *binary,
                              bool (*is_selected)(const struct object_file *,
                                                  const struct object_section *),
                              struct error *error, uint64_t *total)
{
    *total = 0;
    for (size_t i = 0; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        *total += is_selected(binary, section) ? section->size : 0;
        if (*total > binary->size)
            return error_set(error, ERROR_MALFORMED, "%s: %s overlaps other sections", binary->path,
                             section->name);
    }
    return true;
}

/* Of the concatenated code sections, hashes the first `window` bytes of every `stride`. */
static bool hash_code(const struct object_file *binary, uint64_t stride, uint64_t window,
                      struct error *error, uint64_t *hash)
{
    uint64_t start = 0;
    for (size_t i = 0; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (!has_code(binary, section) || section->size == 0)
            continue;
        uint64_t end = start + section->size;
        for (uint64_t at = start - (start % stride); at < end; at += stride) {
            uint64_t low = MAX(at, start), high = MIN(at + window, end);
            if (low < high &&
                !hash_range(binary, section->offset + (low - start), high - low, error, hash))
                return false;
        }
        start = end;
    }
    return true;
}

bool fingerprint_hash_code(const struct object_file *binary, enum fingerprint_mode mode,
                           struct error *error, struct fingerprint *fingerprint)
{
    uint64_t *hashes = fingerprint->hashes;
    uint64_t size;
    if (!sum_section_sizes(binary, has_code, error, &size))
        return false;
    if (size == 0)
        return true;
    uint64_t stride = get_stride(size, SAMPLE_SIZE);
    return hash_code(binary, stride, SAMPLE_SIZE, error, &hashes[FINGERPRINT_CODE_SAMPLE]) &&
           (mode == FINGERPRINT_SAMPLED ||
            hash_code(binary, size, size, error, &hashes[FINGERPRINT_CODE]));
}

/* Adds the hash of the first `window` bytes of every `stride` in a section to `sum`. */
static bool add_data_section(const struct object_file *binary, const struct object_section *section,
                             uint64_t stride, uint64_t window, struct error *error, uint64_t *sum)
{
    uint64_t hash = 0;
    for (uint64_t at = 0; at < section->size; at += stride)
        if (!hash_range(binary, section->offset + at, MIN(window, section->size - at), error,
                        &hash))
            return false;
    *sum += hash;
    return true;
}

/* Sums, because patchelf reorders the sections that it moves. */
static bool add_data(const struct object_file *binary, enum fingerprint_mode mode,
                     struct error *error, uint64_t *hashes)
{
    uint64_t total;
    if (!sum_section_sizes(binary, has_data, error, &total))
        return false;
    for (size_t i = 0; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (!has_data(binary, section))
            continue;
        if (!add_data_section(binary, section, get_stride(section->size, BLOCK_SIZE), BLOCK_SIZE,
                              error, &hashes[FINGERPRINT_DATA_SAMPLE]) ||
            (mode == FINGERPRINT_FULL &&
             !add_data_section(binary, section, section->size, section->size, error,
                               &hashes[FINGERPRINT_DATA])))
            return false;
    }
    return true;
}

/* ---- Symbols ---- */

struct symbol_hasher {
    const char *names;
    uint64_t names_size;
    bool has_sizes; /* otherwise they are derived from symbols that `strip` may remove */
    /* Local symbols have their own sum, because `strip -x` removes only them. */
    uint64_t *global_sum, *local_sum;
};

/* Hashes only sized definitions: `strip -g` removes file and section symbols, and renumbers the
 * sections. */
static bool hash_symbol(void *context, const struct symbol_entry *entry)
{
    const struct symbol_hasher *hasher = context;
    if ((entry->type != SYMBOL_TYPE_FUNCTION && entry->type != SYMBOL_TYPE_VARIABLE) ||
        !entry->size || entry->undefined ||
        (!entry->name.text && entry->name_offset >= hasher->names_size))
        return false;
    const char *name = entry->name.text ? entry->name.text : hasher->names + entry->name_offset;
    size_t size_limit = entry->name.text ? entry->name.size : SIZE_MAX;
    *(entry->local ? hasher->local_sum : hasher->global_sum) +=
        hash_pair(entry->value, hasher->has_sizes ? entry->size : 0,
                  XXH3_64bits(name, strnlen(name, MIN(size_limit, SYMBOL_NAME_PREFIX_SIZE))));
    return false;
}

/* The table is empty if it is absent or malformed, or if it can hold no sized definition. */
static struct symbol_table find_symbol_table(const struct object_file *binary,
                                             enum symbol_table_kind kind)
{
    struct symbol_table table = {};
    if (!binary->format->find_symbol_table(binary, kind, &(struct error){}, &table) ||
        (binary->format->trim_symbol_name &&
         !(binary->format->has_symbol_sizes && table.names.size)))
        return (struct symbol_table){};
    return table;
}

static bool add_symbols(const struct object_file *binary, enum symbol_table_kind kind,
                        struct error *error, uint64_t *global_sum, uint64_t *local_sum)
{
    struct symbol_table table = find_symbol_table(binary, kind);
    if (!table.entries.size)
        return true;
    char *names = object_file_load(binary, table.names.offset, table.names.size, error);
    struct symbol_hasher hasher = {.names = names, .names_size = table.names.size};
    hasher.has_sizes = binary->format->has_symbol_sizes;
    hasher.global_sum = global_sum;
    hasher.local_sum = local_sum;
    bool ok = names && binary->format->visit_symbols(&table, hash_symbol, &hasher, error);
    free(names);
    return ok;
}

static bool add_static_symbols(const struct object_file *binary, struct error *error,
                               uint64_t *hashes)
{
    return add_symbols(binary, SYMBOL_TABLE_STATIC, error, &hashes[FINGERPRINT_GLOBAL_SYMBOLS],
                       &hashes[FINGERPRINT_LOCAL_SYMBOLS]);
}

/* ---- Fingerprints ---- */

void fingerprint_add_code_section(struct fingerprint *fingerprint, uint64_t address, uint64_t size)
{
    if (size)
        fingerprint->hashes[FINGERPRINT_LAYOUT] += hash_pair(address, size, 0);
}

static void add_layout(const struct object_file *binary, struct fingerprint *fingerprint)
{
    for (size_t i = 0; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (section->loaded && section->executable && section->size != OBJECT_SECTION_SIZE_UNKNOWN)
            fingerprint_add_code_section(fingerprint, section->address, section->size);
    }
}

void fingerprint_set_line_table(struct fingerprint *fingerprint,
                                const struct object_file *dwarf_file, const uint8_t *prefix,
                                uint64_t section_size)
{
    /* ID_HASHES covers all DWARF. A relocatable file's bytes change as relocations are applied. */
    if (fingerprint->id.kind == ID_HASHES || dwarf_file->type == BINARY_RELOCATABLE)
        return;
    size_t size = (size_t)MIN(section_size, FINGERPRINT_LINE_PREFIX_SIZE);
    fingerprint->hashes[FINGERPRINT_LINE_TABLE] =
        hash_pair(XXH3_64bits(prefix, size), section_size, 0);
}

static bool add_line_table(const struct object_file *binary, struct error *error,
                           struct fingerprint *fingerprint)
{
    const struct object_section *section = object_file_find_dwarf(binary, "line");
    if (!section || section->compressed || strstr(section->name, "zdebug"))
        return true;
    uint8_t prefix[FINGERPRINT_LINE_PREFIX_SIZE];
    if (!object_file_read(binary, section->offset, (size_t)MIN(section->size, sizeof prefix), error,
                          prefix))
        return false;
    fingerprint_set_line_table(fingerprint, binary, prefix, section->size);
    return true;
}

bool fingerprint_compute(const struct object_file *binary, enum fingerprint_mode mode,
                         struct error *error, struct fingerprint *fingerprint)
{
    *fingerprint = (struct fingerprint){.mode = mode};
    uint64_t *hashes = fingerprint->hashes;
    add_layout(binary, fingerprint);
    if (!identity_compute(binary, error, &fingerprint->id))
        return false;
    if (fingerprint->id.kind != ID_HASHES)
        return add_line_table(binary, error, fingerprint) &&
               (binary->debug_only || fingerprint_hash_code(binary, mode, error, fingerprint));

    /* This kind of identity already covers the code. */
    if (!add_static_symbols(binary, error, hashes))
        return false;
    if (binary->debug_only)
        return true;
    struct debug_link link;
    if (!object_file_has_dwarf(binary) && debug_link_read(binary, &link))
        hashes[FINGERPRINT_DEBUG_LINK] = hash_pair(link.crc, 0, 0);
    /* Of a large `.dynsym`, a lookup compares only the hash table, which is among the data. */
    struct symbol_table dynsym = find_symbol_table(binary, SYMBOL_TABLE_DYNAMIC);
    bool skip_dynsym = mode == FINGERPRINT_SAMPLED && dynsym.entries.size > SAMPLED_DYNSYM_SIZE_MAX;
    uint64_t *dynamic_sum = &hashes[FINGERPRINT_DYNAMIC_SYMBOLS];
    return add_data(binary, mode, error, hashes) &&
           (skip_dynsym ||
            add_symbols(binary, SYMBOL_TABLE_DYNAMIC, error, dynamic_sum, dynamic_sum));
}

bool fingerprint_merge_debug_file(struct fingerprint *fingerprint,
                                  const struct object_file *debug_file, struct error *error)
{
    if (fingerprint->id.kind != ID_HASHES)
        return true;
    struct identity debug_id;
    uint64_t hashes[FINGERPRINT_FIELD_COUNT] = {};
    if (!identity_compute(debug_file, error, &debug_id) ||
        !add_static_symbols(debug_file, error, hashes))
        return false;
    memcpy(fingerprint->id.bytes + ID_HASH_SIZE, debug_id.bytes + ID_HASH_SIZE, ID_HASH_SIZE);
    for (size_t field = 0; field < FINGERPRINT_FIELD_COUNT; field++)
        if (!fingerprint->hashes[field])
            fingerprint->hashes[field] = hashes[field];
    return true;
}

const char *fingerprint_find_mismatch(const struct fingerprint *recorded,
                                      const struct fingerprint *actual)
{
    /* Omits the hashes of `.symtab`, which `strip` and objcopy change. */
    static const char *const field_names[FINGERPRINT_FIELD_COUNT] = {
        [FINGERPRINT_LAYOUT] = "section layout",
        [FINGERPRINT_CODE_SAMPLE] = "code",
        [FINGERPRINT_CODE] = "code",
        [FINGERPRINT_LINE_TABLE] = "line table",
        [FINGERPRINT_DYNAMIC_SYMBOLS] = "dynamic symbol table",
        [FINGERPRINT_DATA_SAMPLE] = "data",
        [FINGERPRINT_DATA] = "data",
        [FINGERPRINT_DEBUG_LINK] = "debug link CRC",
    };
    if (!identity_matches(&recorded->id, &actual->id))
        return actual->id.kind == ID_HASHES ? "code or DWARF" : "build ID";
    for (size_t field = 0; field < FINGERPRINT_FIELD_COUNT; field++)
        if (field_names[field] && recorded->hashes[field] && actual->hashes[field] &&
            recorded->hashes[field] != actual->hashes[field])
            return field_names[field];
    return nullptr;
}
