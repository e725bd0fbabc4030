/*
 * Each function is compared with its scopes and its unit's rows, and a row outside every function
 * with its location alone. A range is split wherever the scope, the row or the index's result
 * changes, so every address is compared.
 */
#include "tools/commands/verify/code_check.h"

#include "format/support/memory.h"

struct scope_check {
    struct code_check *check;
    const struct reference_unit *unit;
    uint32_t scope; /* the innermost */
    /* The range may be discarded code, so it can record a match but no difference. */
    bool maybe_tombstone;
    /* The row is ambiguous, and if it does not apply it appears to span the whole binary. */
    bool stops_at_difference;
    uint64_t discarded_end; /* addresses below this may belong to code that gold discarded */
    uint64_t next;          /* the first address not yet compared */
};

void code_check_init(struct code_check *check, const symdex *index,
                     const struct object_file *binary, struct result_comparator *comparator)
{
    *check = (struct code_check){.index = index, .comparator = comparator};
    for (size_t i = 0; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (section->loaded && section->executable && section->size)
            VECTOR_PUSH(&check->executable,
                        (struct extent){section->address, section->address + section->size});
    }
    extents_merge(&check->executable);
    for (size_t i = 0; i < symdex_get_info(index)->overlay_count; i++) {
        symdex_overlay overlay;
        check->status = symdex_get_overlay(index, i, &overlay);
        if (check->status != SYMDEX_OK)
            return;
        VECTOR_PUSH(&check->overlays,
                    (struct extent){overlay.address, overlay.address + overlay.size});
        VECTOR_PUSH(&check->overlays,
                    (struct extent){overlay.link_address, overlay.link_address + overlay.size});
    }
    extents_merge(&check->overlays);
}

void code_check_deinit(struct code_check *check)
{
    VECTOR_FREE(&check->executable);
    VECTOR_FREE(&check->overlays);
    range_comparison_deinit(&check->comparison);
    frames_deinit(&check->short_frames);
}

static void record_status(struct code_check *check, symdex_status status)
{
    if (check->status == SYMDEX_OK)
        check->status = status;
}

static bool compare_candidate_rows(const struct scope_check *scope_check,
                                   const struct index_result *result,
                                   const struct reference_row *row, struct difference *difference)
{
    struct result_comparator *comparator = scope_check->check->comparator;
    if (compare_row(comparator, result, row, difference))
        return true;
    if (!row || !row->is_ambiguous)
        return false;
    struct difference ignored;
    for (const struct reference_row *first = &scope_check->unit->rows.items[row->first_candidate];
         row > first;) {
        if (compare_row(comparator, result, --row, &ignored))
            return true;
    }
    return compare_row(comparator, result, nullptr, &ignored);
}

/* Compares the addresses from claim->next to `end`, for which the index has one result. */
static void compare_result(struct scope_check *scope_check, uint64_t end,
                           const struct index_result *result)
{
    struct code_check *check = scope_check->check;
    const struct reference_unit *unit = scope_check->unit;
    struct difference difference;
    bool scopes_match =
        compare_scopes(check->comparator, result, unit, scope_check->scope, &difference);
    while (scope_check->next < end) {
        size_t row_count = reference_unit_count_rows(unit, scope_check->next);
        const struct reference_row *row = row_count ? &unit->rows.items[row_count - 1] : nullptr;
        uint64_t row_end = row_count < unit->rows.count ? unit->rows.items[row_count].address : end;
        difference.extent = (struct extent){scope_check->next, MIN(end, row_end)};
        scope_check->next = difference.extent.end;
        if (scopes_match && compare_candidate_rows(scope_check, result, row, &difference)) {
            /* Two empty results are no match: another unit may describe these addresses. */
            if (scope_check->scope != NO_SCOPE ||
                (result->count && result->frames->flags & SYMDEX_FRAME_LOCATED))
                range_comparison_add_match(&check->comparison, difference.extent);
        } else if (!scope_check->maybe_tombstone &&
                   extents_contain(&check->executable, difference.extent.start)) {
            VECTOR_PUSH(&check->comparison.differences, difference);
        } else if (scope_check->stops_at_difference) {
            scope_check->next = UINT64_MAX;
        }
    }
}

static void compare_gap(struct scope_check *scope_check, uint64_t end)
{
    if (scope_check->next < end)
        compare_result(scope_check, end, &(struct index_result){});
}

static int compare_range(void *context, const symdex_range *range)
{
    struct scope_check *scope_check = context;
    struct code_check *check = scope_check->check;
    compare_gap(scope_check, range->start);
    struct index_result result = {range->frames, range->frames, range->count};
    if (range->frames->flags & SYMDEX_FRAME_FUNCTION) {
        struct frames *frames = &check->short_frames;
        record_status(check, frames_lookup(frames, check->index, range->start, SYMDEX_SHORT_NAMES));
        if (frames->count != range->count)
            record_status(check, SYMDEX_DAMAGED);
        result.short_frames = frames->items;
    }
    if (check->status == SYMDEX_OK)
        compare_result(scope_check, range->end, &result);
    return check->status != SYMDEX_OK || scope_check->next == UINT64_MAX;
}

static void check_extent(struct scope_check *scope_check, struct extent extent)
{
    scope_check->next = extent.start;
    record_status(scope_check->check,
                  symdex_walk(scope_check->check->index, extent.start, extent.end,
                              SYMDEX_DWARF_NAMES, compare_range, scope_check));
    compare_gap(scope_check, extent.end);
}

/* Linkers resolve discarded code to the tombstone 0 or 1, where there may also be live code. */
static bool is_tombstone(uint64_t address)
{
    return address <= 1;
}

/* gold resolves an address in a discarded section to its offset in that section, so the section's
 * rows follow each other from 0, perhaps into live code. Returns where they end. */
static uint64_t find_discarded_end(const struct code_check *check,
                                   const struct reference_unit *unit)
{
    /* A live sequence may end between two discarded rows, and libdw does not say whose end it is.
     */
    enum { ROW_GAP_MAX = 256 };
    if (unit->rows.count == 0 || extents_contain(&check->executable, unit->rows.items[0].address))
        return 0;
    uint64_t end = 0;
    bool is_in_sequence = false;
    VECTOR_FOR_EACH (row, &unit->rows) {
        if (!is_in_sequence && row->address - end >= ROW_GAP_MAX)
            break;
        end = row->address;
        is_in_sequence = !row->end_sequence;
    }
    return end;
}

/* The index's symbols are checked against the binary's separately. */
static bool may_be_discarded(const struct scope_check *scope_check, struct extent function)
{
    symdex_symbol symbol;
    size_t count;
    if (function.start >= scope_check->discarded_end)
        return false;
    return symdex_lookup_data(scope_check->check->index, function.start, 0, &symbol, 1, &count) !=
               SYMDEX_OK ||
           count == 0 || symbol.address != function.start ||
           symbol.size != function.end - function.start;
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Every address at which one of the ranges starts or ends, once and in order. */
static u64_vector collect_boundaries(const struct reference_range *ranges, size_t count)
{
    u64_vector boundaries = {};
    uint64_t *all = VECTOR_RESERVE(&boundaries, 2 * count);
    for (size_t i = 0; i < count; i++) {
        all[2 * i] = ranges[i].extent.start;
        all[2 * i + 1] = ranges[i].extent.end;
    }
    qsort(all, 2 * count, sizeof *all, compare_addresses);
    for (size_t i = 0; i < 2 * count; i++) {
        if (boundaries.count == 0 || all[i] != VECTOR_LAST(&boundaries))
            all[boundaries.count++] = all[i];
    }
    return boundaries;
}

/* The addresses between two consecutive boundaries. */
struct scope_interval {
    uint32_t scope;
    bool live, maybe_tombstone;
};

/* Applies a function's ranges in DIE order, so that each interval gets its innermost scope.
 * An inlined call counts only where its function is live. */
static struct scope_interval *flatten_intervals(const struct scope_check *scope_check,
                                                const struct reference_range *ranges, size_t count,
                                                const u64_vector *boundaries)
{
    const struct code_check *check = scope_check->check;
    struct scope_interval *intervals = memory_allocate_zeroed(boundaries->count, sizeof *intervals);
    for (const struct reference_range *range = ranges; range < ranges + count; range++) {
        uint64_t start = range->extent.start;
        bool is_function = range->scope == range->function;
        if (is_function && is_tombstone(start) && !extents_contain(&check->executable, start))
            continue;
        bool maybe_tombstone =
            is_function && (is_tombstone(start) || !extents_contain(&check->executable, start) ||
                            may_be_discarded(scope_check, range->extent));
        const uint64_t *boundary =
            bsearch(&start, boundaries->items, boundaries->count, sizeof start, compare_addresses);
        for (; *boundary < range->extent.end; boundary++) {
            struct scope_interval *interval = &intervals[boundary - boundaries->items];
            interval->scope = range->scope;
            if (is_function) {
                interval->live = true;
                interval->maybe_tombstone = maybe_tombstone;
            }
        }
    }
    return intervals;
}

static void check_function(struct scope_check *scope_check, const struct reference_range *ranges,
                           size_t count, extent_vector *covered)
{
    u64_vector boundaries = collect_boundaries(ranges, count);
    struct scope_interval *intervals = flatten_intervals(scope_check, ranges, count, &boundaries);
    for (size_t i = 0; i + 1 < boundaries.count; i++) {
        if (!intervals[i].live)
            continue;
        struct extent extent = {boundaries.items[i], boundaries.items[i + 1]};
        scope_check->scope = intervals[i].scope;
        scope_check->maybe_tombstone = intervals[i].maybe_tombstone;
        check_extent(scope_check, extent);
        if (!scope_check->maybe_tombstone)
            VECTOR_PUSH(covered, extent);
    }
    free(intervals);
    VECTOR_FREE(&boundaries);
}

static void check_uncovered_rows(struct scope_check *scope_check, const extent_vector *covered)
{
    const struct reference_unit *unit = scope_check->unit;
    scope_check->scope = NO_SCOPE;
    bool is_discarded = false;
    for (size_t i = 0; i + 1 < unit->rows.count; i++) {
        const struct reference_row *row = &unit->rows.items[i];
        if (i == 0 || row[-1].end_sequence)
            is_discarded = is_tombstone(row->address) ||
                           !extents_contain(&scope_check->check->executable, row->address);
        if (row->end_sequence && !row->is_ambiguous)
            continue;
        scope_check->maybe_tombstone =
            is_discarded || row->is_ambiguous || row->address < scope_check->discarded_end;
        scope_check->stops_at_difference = row->is_ambiguous;
        struct extent rest = {row->address, row[1].address};
        for (struct extent part = rest; extent_narrow(covered, &part); part = rest) {
            check_extent(scope_check, part);
            rest.start = part.end;
        }
    }
}

void code_check_unit(struct code_check *check, const struct reference_unit *unit)
{
    struct scope_check scope_check = {
        .check = check, .unit = unit, .discarded_end = find_discarded_end(check, unit)};
    extent_vector covered = {};
    const struct reference_range *ranges = unit->ranges.items;
    for (size_t first = 0, end = 0; first < unit->ranges.count; first = end) {
        while (end < unit->ranges.count && ranges[end].function == ranges[first].function)
            end++;
        check_function(&scope_check, ranges + first, end - first, &covered);
    }
    extents_merge(&covered);
    check_uncovered_rows(&scope_check, &covered);
    VECTOR_FREE(&covered);
}

static int record_unmatched_range(void *context, const symdex_range *range)
{
    struct code_check *check = context;
    const symdex_frame *frame = range->frames;
    if (!(frame->flags & (SYMDEX_FRAME_FUNCTION | SYMDEX_FRAME_LOCATED)))
        return 0;
    check->ranges++;
    struct difference difference = {.extent = {range->start, range->end},
                                    .field = frame->flags & SYMDEX_FRAME_FUNCTION ? "name" : "file",
                                    .frame = 1,
                                    .in_binary = {.text = ""}};
    difference.in_index.text = frame->flags & SYMDEX_FRAME_FUNCTION ? frame->name : frame->file;
    if (extent_narrow(&check->comparison.matches, &difference.extent))
        VECTOR_PUSH(&check->comparison.differences, difference);
    return 0;
}

void code_check_finish(struct code_check *check)
{
    VECTOR_FOR_EACH (overlay, &check->overlays)
        range_comparison_add_match(&check->comparison, *overlay);
    range_comparison_resolve(&check->comparison);
    record_status(check, symdex_walk(check->index, 0, UINT64_MAX, SYMDEX_DWARF_NAMES,
                                     record_unmatched_range, check));
    range_comparison_resolve(&check->comparison);
}
