#include "format/support/interval_map.h"
#include "format/support/memory.h"

static void heap_push(struct flattener *flattener, const struct ranked_interval *candidate)
{
    const struct ranked_interval **heap = flattener->heap.items;
    size_t at = flattener->heap.count++;
    for (; at > 0 && heap[(at - 1) / 2]->priority < candidate->priority; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = candidate;
}

static void heap_pop(struct flattener *flattener)
{
    const struct ranked_interval **heap = flattener->heap.items;
    size_t count = --flattener->heap.count;
    const struct ranked_interval *moved = heap[count];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && heap[child + 1]->priority > heap[child]->priority)
            child++;
        if (heap[child]->priority <= moved->priority)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void add_interval(interval_map *intervals, struct interval interval)
{
    struct interval *last = intervals->count ? &VECTOR_LAST(intervals) : nullptr;
    if (last && last->end == interval.start && last->value == interval.value)
        last->end = interval.end;
    else
        VECTOR_PUSH(intervals, interval);
}

void flatten_intervals(struct flattener *flattener, const struct ranked_interval *ranked,
                       size_t count, interval_map *intervals)
{
    intervals->count = 0;
    struct pair *order = VECTOR_RESERVE(&flattener->order, count);
    (void)VECTOR_RESERVE(&flattener->heap, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct pair){ranked[i].start, (uint32_t)i};
    sort_pairs(order, count);

    uint64_t at = 0;
    for (size_t next = 0; next < count || flattener->heap.count;) {
        if (!flattener->heap.count)
            at = order[next].key;
        for (; next < count && order[next].key <= at; next++)
            heap_push(flattener, &ranked[order[next].value]);
        const struct ranked_interval *top = flattener->heap.items[0];
        if (top->end > at) {
            uint64_t until = next < count ? MIN(top->end, order[next].key) : top->end;
            add_interval(intervals, (struct interval){at, until, top->value});
            at = until;
        }
        while (flattener->heap.count && flattener->heap.items[0]->end <= at)
            heap_pop(flattener);
    }
}

void flattener_free(struct flattener *flattener)
{
    VECTOR_FREE(&flattener->order);
    memory_free((void *)flattener->heap.items);
    *flattener = (struct flattener){};
}

void flatten_and_free_intervals(ranked_interval_vector *ranked, interval_map *intervals)
{
    struct flattener flattener = {};
    flatten_intervals(&flattener, ranked->items, ranked->count, intervals);
    flattener_free(&flattener);
    VECTOR_FREE(ranked);
}

const struct interval *interval_map_find(const interval_map *intervals, uint64_t address)
{
    size_t before = VECTOR_UPPER_BOUND(intervals, address);
    return before && address < intervals->items[before - 1].end ? &intervals->items[before - 1]
                                                                : nullptr;
}
