/* An open index. It is immutable, except for lock-free caches that any thread may fill: the chunk
 * states, the decompressed string blocks, the decoded tables, and the symbols by name. */
#ifndef SYMDEX_QUERY_INDEX_INDEX_H
#define SYMDEX_QUERY_INDEX_INDEX_H

#include "format/index/rows.h"
#include "format/index/strings.h"
#include "format/object/elf/soname.h"
#include "query/index/decoded.h"
#include "query/symdex.h"

struct string_table {
    const struct part *directory, *frames;
    uint64_t count;
    uint32_t shift, mask;                   /* split a string index: block, position in it */
    _Atomic(struct string_block *) *blocks; /* nullptr until first use */
};

struct index_caches {
    _Atomic(ZSTD_DCtx *) decompression_context; /* nullptr while a thread uses it */
    struct shared_arena string_blocks;
    _Atomic(uint32_t *) symbols_by_name;
    _Atomic(struct decoded_tables *) decoded_tables;
    atomic_size_t lookup_count; /* until the decoded tables are due */
};

struct symdex {
    struct image image;
    struct header header;
    struct string_table names, paths;
    struct string_table sources; /* by path index; all zeros if the index has none */
    struct index_caches *caches;
    struct huffman_decoder decoders[CODE_COUNT];

    symdex_info info;
    symdex_table tables[PART_COUNT + 2];
    symdex_segment *segments;
    char *path;
    char soname[SONAME_SIZE];
    void *mapping; /* of the file. With image.loader it serves only symdex_info.data */
    size_t mapping_size;
    size_t private_size;               /* of the anonymous mapping at image.loader->destination */
    void *copy;                        /* the image, with SYMDEX_OPEN_PRELOAD */
    uint64_t instruction_address_mask; /* clears the bit that selects an instruction set */
};

/* The state of one library call. `status` is sticky, so a lookup checks it once at the end. A
 * failed read gives a zeroed record or an empty string. */
struct query {
    const symdex *index;
    unsigned flags;
    symdex_status status;
};

ALWAYS_INLINE bool query_fail(struct query *query, symdex_status status)
{
    if (query->status == SYMDEX_OK)
        query->status = status;
    return false;
}

struct record query_read_record(struct query *query, enum part_kind part, uint64_t record_index);

/* The number of records whose first column is at most `key`, in a part that is sorted by it. */
uint64_t query_find_upper_bound(struct query *query, enum part_kind part, uint64_t key);

ALWAYS_INLINE struct record query_read_record_inline(struct query *query, enum part_kind part,
                                                     struct schema schema, uint64_t record_index)
{
    const symdex *index = query->index;
    struct record record = {};
    if (UNLIKELY(!table_read_fast(&index->image, &index->header.parts[part], schema, record_index,
                                  &record))) {
        struct record slow = query_read_record(query, part, record_index);
        FOR_EACH_COLUMN(column, schema)
        record.at[column] = slow.at[column];
    }
    return record;
}

/* Reads a record through the inlined fast path. `kind` is the prefix of its schema: CALL_SITE. */
#define QUERY_READ_RECORD(query, part, kind, record_index)                                         \
    query_read_record_inline(query, part, kind##_SCHEMA, record_index)

/* Prefetches a record. `record_index` may be out of range. */
#define QUERY_PREFETCH(query, part, kind, record_index)                                            \
    table_prefetch(&(query)->index->image, &(query)->index->header.parts[part], kind##_SCHEMA,     \
                   record_index)

symdex_status string_table_init(const struct part *directory, const struct part *frames,
                                struct string_table *table);
void string_table_deinit(struct string_table *table);

/* The slow path of query_get_string: decompresses the block, or fails if out of range. */
const char *query_load_string(struct query *query, const struct string_table *table,
                              uint64_t string_index);

ALWAYS_INLINE const char *query_get_string(struct query *query, const struct string_table *table,
                                           uint64_t string_index)
{
    if (LIKELY(string_index < table->count)) {
        const struct string_block *block = atomic_load_explicit(
            &table->blocks[string_index >> table->shift], memory_order_acquire);
        if (LIKELY(block))
            return string_block_get(block, string_index & table->mask);
    }
    return query_load_string(query, table, string_index);
}

ALWAYS_INLINE const char *query_get_name(struct query *query, uint64_t string_index)
{
    return query_get_string(query, &query->index->names, string_index);
}

/* A path without its build directory. */
const char *query_get_relative_path(struct query *query, uint64_t string_index);

ALWAYS_INLINE const char *query_get_path(struct query *query, uint64_t string_index)
{
    if (UNLIKELY(query->flags & SYMDEX_RELATIVE_PATHS))
        return query_get_relative_path(query, string_index);
    return query_get_string(query, &query->index->paths, string_index);
}

/* Removes the top-byte tag from `address` if the architecture has one. */
static inline uint64_t index_untag_address(const symdex *index, uint64_t address)
{
    return index->header.flags & HEADER_TAGGED ? address_untag(address) : address;
}

/* The last byte of the call before an untagged return address. */
static inline uint64_t index_get_call_address(const symdex *index, uint64_t return_address)
{
    return (return_address & index->instruction_address_mask) - 1;
}

/* Counts lookups in the packed tables, and builds the decoded ones once the lookups have cost about
 * as much as that does. There is one attempt, so after a count of SIZE_MAX nothing allocates. */
void index_count_lookups(const symdex *index, size_t count);

/* Returns nullptr until they are built. */
ALWAYS_INLINE const struct decoded_tables *index_get_decoded_tables(const symdex *index)
{
    return atomic_load_explicit(&index->caches->decoded_tables, memory_order_acquire);
}

/* Verifies every chunk and decompresses every string block. */
symdex_status index_load_all(const symdex *index);

/* Returns linked lists of the symbols of each name, in address order: a head for each name, then a
 * next link for each symbol. A link is a symbol index plus one, or 0. Built at the first call. */
const uint32_t *query_load_symbols_by_name(struct query *query);

#endif
