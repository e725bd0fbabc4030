/*
 * The last step of a search from a location to its addresses. A search marks the records that match
 * by index, then scans the rows once. So frames are built only for the ranges that it reports.
 */
#ifndef SYMDEX_QUERY_SEARCH_RANGE_MERGER_H
#define SYMDEX_QUERY_SEARCH_RANGE_MERGER_H

#include "query/lookup/lookup.h"

/* Identifies one copy of a function. Each field is a link, or 0. */
struct function_instance {
    uint32_t function_range, inlined_call;
    uint32_t symbol; /* only outside function ranges */
};

/* Joins adjacent ranges of one function instance, and visits each result. Start from
 * `= {.query = ..., .visit = ..., .context = ...}`. */
struct range_merger {
    struct query query;
    symdex_visitor *visit;
    void *context;
    bool is_stopped; /* by the visitor */
    /* The pending range, which is empty if there is none. */
    uint64_t start, end;
    struct function_instance instance;
    symdex_frame *frames;
    size_t frame_capacity;
};

static inline bool range_merger_is_active(const struct range_merger *merger)
{
    return !merger->is_stopped && merger->query.status == SYMDEX_OK;
}

/* Adds [start, end), which is not empty and follows every earlier range. */
void range_merger_add(struct range_merger *merger, uint64_t start, uint64_t end,
                      struct function_instance instance);

/* Adds code that has no function range, where each symbol is a function instance. `is_selected` is
 * indexed by symbol link, or is nullptr to add all of [start, end). */
void range_merger_add_symbols(struct range_merger *merger, uint64_t start, uint64_t end,
                              const bool *is_selected);

/* Visits the pending range, frees the merger's memory, and returns the search's status. */
symdex_status range_merger_finish(struct range_merger *merger);

/* A zeroed element for each record of `part`, indexed by link: element 0 stands for no record.
 * Returns nullptr after a failure. */
void *query_allocate_by_link(struct query *query, enum part_kind part, size_t element_size);

/* Returns `link`, or fails the query and returns 0 if `part` has no such record. */
ALWAYS_INLINE uint64_t query_check_link(struct query *query, enum part_kind part, uint64_t link)
{
    if (LIKELY(link <= query->index->header.parts[part].count))
        return link;
    return query_fail(query, SYMDEX_DAMAGED);
}

/* The links from an inlined call to its parent and to its call site, both in range. */
struct inlined_call_links {
    uint32_t parent, call_site;
};

ALWAYS_INLINE struct inlined_call_links query_read_call_links(struct query *query, uint64_t link)
{
    struct record call = QUERY_READ_RECORD(query, PART_INLINED_CALLS, INLINED_CALL, link - 1);
    uint64_t distance = call.at[INLINED_CALL_PARENT];
    if (UNLIKELY(distance >= link))
        distance = query_fail(query, SYMDEX_DAMAGED);
    return (struct inlined_call_links){.parent = distance ? (uint32_t)(link - distance) : 0,
                                       .call_site = (uint32_t)query_check_link(
                                           query, PART_CALL_SITES, call.at[INLINED_CALL_SITE] + 1)};
}

/* Whether a loop over the links of `part` goes on with `link`. */
ALWAYS_INLINE bool query_has_link(const struct query *query, enum part_kind part, uint64_t link)
{
    return link <= query->index->header.parts[part].count && query->status == SYMDEX_OK;
}

#endif
