#include "query/search/range_merger.h"

#include <stdlib.h>

void *query_allocate_by_link(struct query *query, enum part_kind part, size_t element_size)
{
    void *elements = calloc((size_t)query->index->header.parts[part].count + 1, element_size);
    if (!elements)
        query_fail(query, SYMDEX_NO_MEMORY);
    return elements;
}

/* Returns the number of frames at the start of the pending range, or 0 after a failure. */
static size_t read_pending_frames(struct range_merger *merger)
{
    struct query *query = &merger->query;
    for (;;) {
        size_t count;
        symdex_status status = symdex_lookup(query->index, merger->start, query->flags,
                                             merger->frames, merger->frame_capacity, &count);
        if (status != SYMDEX_OK)
            return query_fail(query, status);
        if (count <= merger->frame_capacity)
            return count;
        free(merger->frames);
        merger->frames = calloc(2 * count, sizeof *merger->frames);
        if (!merger->frames)
            return query_fail(query, SYMDEX_NO_MEMORY);
        merger->frame_capacity = 2 * count;
    }
}

static void visit_pending_range(struct range_merger *merger)
{
    if (merger->start == merger->end || !range_merger_is_active(merger))
        return;
    size_t count = read_pending_frames(merger);
    symdex_range range = {merger->start, merger->end, merger->frames, count};
    merger->is_stopped = count > 0 && merger->visit(merger->context, &range);
}

void range_merger_add(struct range_merger *merger, uint64_t start, uint64_t end,
                      struct function_instance instance)
{
    if (start != merger->end || memcmp(&instance, &merger->instance, sizeof instance) != 0) {
        visit_pending_range(merger);
        merger->start = start;
        merger->instance = instance;
    }
    merger->end = end;
}

void range_merger_add_symbols(struct range_merger *merger, uint64_t start, uint64_t end,
                              const bool *is_selected)
{
    while (start < end && range_merger_is_active(merger)) {
        uint64_t symbol_end = end;
        uint32_t symbol = (uint32_t)query_find_symbol(&merger->query, start, &symbol_end);
        if (!is_selected || is_selected[symbol])
            range_merger_add(merger, start, symbol_end,
                             (struct function_instance){.symbol = symbol});
        start = symbol_end;
    }
}

symdex_status range_merger_finish(struct range_merger *merger)
{
    visit_pending_range(merger);
    free(merger->frames);
    return merger->query.status;
}
