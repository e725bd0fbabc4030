#include "tools/commands/verify/range_comparison.h"

/* Also for a difference, which begins with its extent. */
static int compare_extent_starts(const void *left, const void *right)
{
    return COMPARE(((const struct extent *)left)->start, ((const struct extent *)right)->start);
}

void extents_sort(extent_vector *extents)
{
    if (extents->count)
        qsort(extents->items, extents->count, sizeof *extents->items, compare_extent_starts);
}

void extents_merge(extent_vector *extents)
{
    if (extents->count == 0)
        return;
    extents_sort(extents);
    struct extent *last = extents->items;
    VECTOR_FOR_EACH (extent, extents) {
        if (extent->start <= last->end)
            last->end = MAX(last->end, extent->end);
        else
            *++last = *extent;
    }
    extents->count = (size_t)(last - extents->items) + 1;
}

const struct extent *extents_find(const extent_vector *extents, uint64_t address)
{
    size_t low = 0, high = extents->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (extents->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < extents->count ? &extents->items[low] : nullptr;
}

void range_comparison_add_match(struct range_comparison *comparison, struct extent extent)
{
    if (comparison->matches.count && VECTOR_LAST(&comparison->matches).end == extent.start)
        VECTOR_LAST(&comparison->matches).end = extent.end;
    else
        VECTOR_PUSH(&comparison->matches, extent);
}

bool extent_narrow(const extent_vector *extents, struct extent *extent)
{
    const struct extent *next = extents_find(extents, extent->start);
    if (next && next->start <= extent->start) {
        extent->start = next->end;
        next = extents_find(extents, extent->start);
    }
    if (next)
        extent->end = MIN(extent->end, next->start);
    return extent->start < extent->end;
}

void range_comparison_resolve(struct range_comparison *comparison)
{
    extents_merge(&comparison->matches);
    size_t count = 0;
    VECTOR_FOR_EACH (difference, &comparison->differences) {
        if (extent_narrow(&comparison->matches, &difference->extent))
            comparison->differences.items[count++] = *difference;
    }
    if (count)
        qsort(comparison->differences.items, count, sizeof *comparison->differences.items,
              compare_extent_starts);
    comparison->differences.count = count;

    count = 0;
    VECTOR_FOR_EACH (difference, &comparison->differences) {
        if (count == 0 ||
            difference->extent.start >= comparison->differences.items[count - 1].extent.end)
            comparison->differences.items[count++] = *difference;
    }
    comparison->differences.count = count;
}

void range_comparison_deinit(struct range_comparison *comparison)
{
    VECTOR_FREE(&comparison->matches);
    VECTOR_FREE(&comparison->differences);
}
