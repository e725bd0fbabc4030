#include "format/object/elf/dynamic.h"

#include "format/object/elf/fields.h"

#include <inttypes.h>
#include <sys/param.h>

enum { DYNAMIC_ENTRIES_MAX = 1024, WORD_SIZE = 4, WORD_WINDOW_COUNT = 1024 };

/* Link-time addresses, or 0 for an absent tag. */
struct dynamic_tags {
    uint64_t symtab, strtab, strsz, hash, gnu_hash;
};

struct dynamic_reader {
    const struct object_file *binary;
    struct error *error;
};

static bool read_tags(const struct dynamic_reader *reader, struct dynamic_tags *tags)
{
    const struct object_file *binary = reader->binary;
    uint8_t entries[DYNAMIC_ENTRIES_MAX * sizeof(Elf64_Dyn)];
    size_t size = (size_t)MIN(binary->dynamic_segment.size, sizeof entries);
    if (!object_file_check_extent(binary, "PT_DYNAMIC", binary->dynamic_segment.offset, size,
                                  reader->error) ||
        !object_file_read(binary, binary->dynamic_segment.offset, size, reader->error, entries))
        return false;
    for (size_t at = 0; at + SIZE_OF(binary, Dyn) <= size; at += SIZE_OF(binary, Dyn)) {
        uint64_t tag = FIELD(binary, Dyn, entries + at, d_tag);
        uint64_t value = FIELD(binary, Dyn, entries + at, d_un);
        if (tag == DT_NULL)
            break;
        tags->symtab = tag == DT_SYMTAB ? value : tags->symtab;
        tags->strtab = tag == DT_STRTAB ? value : tags->strtab;
        tags->strsz = tag == DT_STRSZ ? value : tags->strsz;
        tags->hash = tag == DT_HASH ? value : tags->hash;
        tags->gnu_hash = tag == DT_GNU_HASH ? value : tags->gnu_hash;
    }
    return true;
}

/* Sets `extent` to the bytes from `address` to the end of its segment: at least `size` of them. */
static bool locate_bytes(const struct dynamic_reader *reader, const char *tag_name,
                         uint64_t address, uint64_t size, struct object_extent *extent)
{
    const struct object_file *binary = reader->binary;
    for (size_t i = 0; i < binary->segment_count; i++) {
        const struct object_segment *segment = &binary->segments[i];
        uint64_t start = address - segment->address;
        if (start < segment->file_size && size <= segment->file_size - start) {
            *extent = (struct object_extent){.offset = segment->file_offset + start,
                                             .size = segment->file_size - start};
            return object_file_check_extent(binary, tag_name, extent->offset, size, reader->error);
        }
    }
    return error_set(reader->error, ERROR_MALFORMED,
                     "%s: PT_DYNAMIC at offset 0x%" PRIx64 ": no segment has the %" PRIu64
                     " bytes of %s at address 0x%" PRIx64,
                     binary->path, binary->dynamic_segment.offset, size, tag_name, address);
}

/* Reads the 32-bit words at `address`: at least one, and at most `*count`, which it updates. */
static bool read_words(const struct dynamic_reader *reader, uint64_t address, size_t *count,
                       uint32_t *words)
{
    struct object_extent extent = {};
    if (!locate_bytes(reader, "the symbol hash table", address, WORD_SIZE, &extent))
        return false;
    *count = (size_t)MIN(*count, extent.size / WORD_SIZE);
    if (!object_file_read(reader->binary, extent.offset, *count * WORD_SIZE, reader->error, words))
        return false;
    for (size_t i = 0; i < *count; i++)
        words[i] = (uint32_t)load_uint(&words[i], WORD_SIZE, reader->binary->big_endian);
    return true;
}

static bool read_word(const struct dynamic_reader *reader, uint64_t address, uint32_t *word)
{
    return read_words(reader, address, &(size_t){1}, word);
}

static bool find_max_word(const struct dynamic_reader *reader, uint64_t address, uint32_t count,
                          uint32_t *maximum)
{
    uint32_t words[WORD_WINDOW_COUNT];
    for (uint64_t done = 0; done < count;) {
        size_t read_count = (size_t)MIN(count - done, WORD_WINDOW_COUNT);
        if (!read_words(reader, address + done * WORD_SIZE, &read_count, words))
            return false;
        for (size_t i = 0; i < read_count; i++)
            *maximum = MAX(*maximum, words[i]);
        done += read_count;
    }
    return true;
}

/* DT_GNU_HASH states no count. The last symbol ends the chain of the highest bucket, and bit 0 of a
 * hash marks the end of a chain. */
static bool count_by_gnu_hash(const struct dynamic_reader *reader, uint64_t table, uint64_t *count)
{
    uint32_t bucket_count, first_hashed, bloom_count, last_chain = 0;
    if (!read_word(reader, table, &bucket_count) || !read_word(reader, table + 4, &first_hashed) ||
        !read_word(reader, table + 8, &bloom_count))
        return false;
    uint64_t buckets = table + 16 + (uint64_t)bloom_count * SIZE_OF(reader->binary, Addr);
    if (!find_max_word(reader, buckets, bucket_count, &last_chain))
        return false;
    *count = MAX(last_chain, first_hashed);
    if (last_chain == 0 || last_chain < first_hashed)
        return true;
    uint64_t hashes = buckets + (uint64_t)bucket_count * WORD_SIZE;
    for (uint32_t hash = 0; !(hash & 1); ++*count)
        if (!read_word(reader, hashes + (*count - first_hashed) * WORD_SIZE, &hash))
            return false;
    return true;
}

static bool count_symbols(const struct dynamic_reader *reader, const struct dynamic_tags *tags,
                          uint64_t *count)
{
    if (tags->gnu_hash)
        return count_by_gnu_hash(reader, tags->gnu_hash, count);
    /* nchain is the second entry. Only s390x, which is big-endian, has entries of 8 bytes. */
    bool is_wide = reader->binary->machine == EM_S390 && reader->binary->is_64;
    uint32_t chain_count;
    if (!read_word(reader, tags->hash + (is_wide ? 12 : 4), &chain_count))
        return false;
    *count = chain_count;
    return true;
}

bool elf_find_dynamic_symbols(const struct object_file *binary, struct error *error,
                              struct symbol_table *table)
{
    const struct dynamic_reader reader = {binary, error};
    struct dynamic_tags tags = {};
    if (!read_tags(&reader, &tags))
        return false;
    if (!tags.symtab || !tags.strtab || !(tags.hash || tags.gnu_hash))
        return true;
    uint64_t count;
    struct object_extent entries = {}, names = {};
    if (!count_symbols(&reader, &tags, &count) ||
        !locate_bytes(&reader, "DT_SYMTAB", tags.symtab, count * table->entry_size, &entries) ||
        !locate_bytes(&reader, "DT_STRTAB", tags.strtab, tags.strsz, &names))
        return false;
    table->entries =
        (struct object_extent){.offset = entries.offset, .size = count * table->entry_size};
    table->names = (struct object_extent){.offset = names.offset, .size = tags.strsz};
    return true;
}
