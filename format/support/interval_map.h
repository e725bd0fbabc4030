/* Flattens address ranges that overlap: each address goes to the range with the greatest priority.
 * Inlined calls within a function, functions, and line sequences are all resolved this way. */
#ifndef SYMDEX_FORMAT_SUPPORT_INTERVAL_MAP_H
#define SYMDEX_FORMAT_SUPPORT_INTERVAL_MAP_H

#include "format/support/sort.h"

struct ranked_interval {
    uint64_t start, end;
    uint64_t priority;
    uint32_t value;
};

typedef VECTOR(struct ranked_interval) ranked_interval_vector;

/* The part of a ranked interval that none of greater priority covers. */
struct interval {
    uint64_t start, end;
    uint32_t value;
};

typedef VECTOR(struct interval) interval_map;

/* Memory to reuse between calls. Start from `= {}`. */
struct flattener {
    pair_vector order;
    VECTOR(const struct ranked_interval *) heap;
};

/* Replaces `intervals`, in address order. Those of one value that touch are joined. */
void flatten_intervals(struct flattener *flattener, const struct ranked_interval *ranked,
                       size_t count, interval_map *intervals);
void flattener_free(struct flattener *flattener);

/* Flattens `ranked` into `intervals` with temporary memory, and frees `ranked`. */
void flatten_and_free_intervals(ranked_interval_vector *ranked, interval_map *intervals);

/* For addresses in rising order: the interval that covers one, or nullptr. `*next` starts at 0.
 * Lowers `*until` to where the result changes. */
static inline const struct interval *
interval_map_advance(const interval_map *intervals, size_t *next, uint64_t address, uint64_t *until)
{
    while (*next < intervals->count && intervals->items[*next].end <= address)
        ++*next;
    if (*next == intervals->count)
        return nullptr;
    const struct interval *interval = &intervals->items[*next];
    bool covers = interval->start <= address;
    *until = MIN(*until, covers ? interval->end : interval->start);
    return covers ? interval : nullptr;
}

/* A value for `*next` from which to advance to `address`. */
static inline size_t interval_map_seek(const interval_map *intervals, uint64_t address)
{
    size_t started = VECTOR_UPPER_BOUND(intervals, address);
    return started ? started - 1 : 0;
}

/* The interval that covers `address`, or nullptr. */
const struct interval *interval_map_find(const interval_map *intervals, uint64_t address);

#endif
