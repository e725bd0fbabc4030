/*
 * Decoded tables: small arrays that a handle builds once it has done enough lookups to pay for
 * them. A lookup in the packed tables is a long chain of dependent cache misses, and these shorten
 * it. They only save time: every result is the same without them.
 */
#ifndef SYMDEX_QUERY_INDEX_DECODED_H
#define SYMDEX_QUERY_INDEX_DECODED_H

#include "query/index/buckets.h"

struct resolved_declaration {
    const char *file;
    uint32_t line;
};

/*
 * Function ranges are resolved to their strings at first use. An entry is written
 * once, by the thread that changes its tag from ENTRY_EMPTY to ENTRY_BUSY. That thread then sets
 * the tag to ENTRY_READY plus its name and path flags, and lookups with the same flags use the
 * entry.
 */
enum { ENTRY_EMPTY, ENTRY_BUSY, ENTRY_READY };

struct resolved_function_range {
    const char *name;
    const char *file; /* of the declaration */
    uint64_t base, start_address;
    uint32_t line, frame_flags;
};

struct function_range_entry {
    struct resolved_function_range value;
    atomic_uint tag;
};

/* More entries would miss the cache more often than the packed records that they replace. */
enum { FUNCTION_RANGE_ENTRIES_MAX = 16384 };

struct decoded_tables {
    struct bucket_table block_buckets, symbol_buckets;
    struct function_range_entry *function_ranges;
    uint32_t function_range_count; /* 0 if they have no entries */
};

/* Returns nullptr if memory runs out, if there is no block, or if the blocks or the symbols are
 * damaged or out of order. */
struct decoded_tables *decoded_tables_create(const struct image *image, const struct part *parts);

/* `tables` may be nullptr. */
void decoded_tables_destroy(struct decoded_tables *tables);

#endif
