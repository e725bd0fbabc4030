/* Estimates a line for a row with line 0. The row stores the distances to the nearest rows of its
 * line sequence that have a line, so an estimate costs one more lookup. */
#include "query/lookup/lookup.h"

static bool copy_row(void *context, uint64_t, const struct coded_row *row)
{
    *(struct coded_row *)context = *row;
    return false;
}

void query_estimate_line(struct query *query, struct coded_row row, uint64_t address,
                         symdex_frame *frame)
{
    uint64_t previous = row.start - (row.previous_distance - 1);
    uint64_t next = row.start + (row.next_distance - 1);
    bool use_previous = query->flags & SYMDEX_NEAREST_PREV && row.previous_distance;
    bool use_next = query->flags & SYMDEX_NEAREST_NEXT && row.next_distance;
    if (use_previous && use_next)
        use_previous = address - previous <= next - address;
    if (!use_previous && !use_next)
        return;

    uint64_t target = use_previous ? previous : next;
    struct coded_row neighbor;
    uint64_t row_index = query_find_row(query, target, &neighbor);
    /* The row with the line may have length 0, and share its address with a row of line 0. */
    if (neighbor.row_flags & ROW_LINE_ZERO && row_index > 0)
        query_visit_rows(query, row_index - 1, copy_row, &neighbor);
    symdex_frame found;
    uint64_t valid_until = UINT64_MAX;
    if (!query_read_frames(query, &neighbor, target, &found, 1, &valid_until) || !found.line) {
        query_fail(query, SYMDEX_DAMAGED);
        return;
    }
    frame->file = found.file;
    frame->line = found.line;
    frame->column = found.column;
    frame->discriminator = found.discriminator;
    frame->flags |= SYMDEX_FRAME_APPROXIMATE;
}
