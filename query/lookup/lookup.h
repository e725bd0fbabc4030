/* The steps of a lookup: an address to its row, a row to its frames, an address to its symbol. */
#ifndef SYMDEX_QUERY_LOOKUP_LOOKUP_H
#define SYMDEX_QUERY_LOOKUP_LOOKUP_H

#include "query/index/index.h"

#define NAME_AND_PATH_FLAGS (SYMDEX_DWARF_NAMES | SYMDEX_SHORT_NAMES | SYMDEX_RELATIVE_PATHS)
#define LOOKUP_FLAGS (NAME_AND_PATH_FLAGS | SYMDEX_NEAREST_EITHER | SYMDEX_RETURN_ADDRESS)

static inline bool validate_flags(unsigned flags, unsigned known)
{
    return !(flags & ~known) && !(flags & SYMDEX_DWARF_NAMES && flags & SYMDEX_SHORT_NAMES);
}

/* Visits the rows from `first_row` on, in address order, unless `query` has already failed. */
void query_visit_rows(struct query *query, uint64_t first_row, row_visitor *visit, void *context);

/* Decodes the row that covers `address`, which is under UINT64_MAX, and returns its index. Before
 * the first row it returns 0, and `row` has no function range and no location. */
uint64_t query_find_row(struct query *query, uint64_t address, struct coded_row *row);

/* Writes the frames at `address` in `row`, and returns the depth. Lowers `*valid_until` to the
 * address in the row at which they may change. */
size_t query_read_frames(struct query *query, const struct coded_row *row, uint64_t address,
                         symdex_frame *frames, size_t capacity, uint64_t *valid_until);

/* The tag of the cache entries that `query` can use. */
ALWAYS_INLINE unsigned query_get_entry_tag(const struct query *query)
{
    return ENTRY_READY + (query->flags & NAME_AND_PATH_FLAGS);
}

/* Reads a function range and its strings, and caches the result if the decoded tables are built. */
void query_resolve_function_range(struct query *query, uint64_t record_index,
                                  struct resolved_function_range *result);

/* Frames that are reused from row to row. Rows with the same function range and inlined call differ
 * only in the innermost location. */
struct frame_cache {
    symdex_frame *frames;
    size_t capacity, count;
    uint32_t function_range, inlined_call; /* links; function_range 0: not reusable */
    struct resolved_declaration line_bases[LINE_BASE_OTHER];
};

/* Updates the cache to the frames at `address` in `row`, and lowers `*valid_until`. If `count` then
 * exceeds `capacity`, grow `frames` and call again. */
void frame_cache_update(struct query *query, const struct coded_row *row, uint64_t address,
                        struct frame_cache *frame_cache, uint64_t *valid_until);

/* Gives a frame whose row has line 0 the location of a neighbouring row, if there is one. */
void query_estimate_line(struct query *query, struct coded_row row, uint64_t address,
                         symdex_frame *frame);

/* Returns the link (index plus one) to the symbol that covers `address`, or 0. Lowers
 * `*valid_until` to the address at which that may change. */
uint64_t query_find_symbol(struct query *query, uint64_t address, uint64_t *valid_until);

#endif
