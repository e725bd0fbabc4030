/* symdex_walk: the frames of every address range, in address order. */
#include "query/lookup/lookup.h"

#include <stdlib.h>

struct range_walk {
    struct query query;
    uint64_t start, end;
    symdex_visitor *visit;
    void *context;
    struct frame_cache frame_cache;
};

static bool grow_frames(struct range_walk *walk)
{
    struct frame_cache *frame_cache = &walk->frame_cache;
    free(frame_cache->frames);
    frame_cache->frames = calloc(2 * frame_cache->count, sizeof *frame_cache->frames);
    frame_cache->capacity = frame_cache->frames ? 2 * frame_cache->count : 0;
    return frame_cache->frames || query_fail(&walk->query, SYMDEX_NO_MEMORY);
}

/* Outside a function range, symbol boundaries may split a row into several ranges. */
static bool visit_row(void *context, uint64_t, const struct coded_row *row)
{
    struct range_walk *walk = context;
    uint64_t end = row->end < walk->end ? row->end : walk->end;
    while (walk->start < end) {
        symdex_range range = {.start = walk->start, .end = end, .frames = walk->frame_cache.frames};
        frame_cache_update(&walk->query, row, range.start, &walk->frame_cache, &range.end);
        range.count = walk->frame_cache.count;
        if (walk->query.status)
            return false;
        if (range.count > walk->frame_cache.capacity) {
            if (!grow_frames(walk))
                return false;
            continue;
        }
        if (range.count && walk->visit(walk->context, &range))
            return false;
        walk->start = range.end;
    }
    return walk->start < walk->end;
}

symdex_status symdex_walk(const symdex *index, uint64_t start, uint64_t end, unsigned flags,
                          symdex_visitor *visit, void *context)
{
    if (!index || !visit || !validate_flags(flags, NAME_AND_PATH_FLAGS))
        return SYMDEX_BAD_ARGUMENT;
    if (start >= end)
        return SYMDEX_OK;
    struct range_walk walk = {{.index = index, .flags = flags}, start, end, visit, context, {}};
    struct coded_row row;
    uint64_t row_index = query_find_row(&walk.query, start, &row);
    if (!walk.query.status && visit_row(&walk, row_index, &row))
        query_visit_rows(&walk.query, row_index, visit_row, &walk);
    free(walk.frame_cache.frames);
    return walk.query.status;
}
