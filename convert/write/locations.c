#include "convert/write/locations.h"

static void load_rows(struct location_cursor *cursor, const struct interval *owner)
{
    const struct slice_contents *contents = cursor->contents;
    const struct interval *previous = cursor->owner;
    if (previous && previous->end < contents->sequences.items[previous->value].end) {
        if (!cursor->suspended_rows)
            cursor->suspended_rows = ALLOCATE_ZEROED(line_row_vector, contents->sequences.count);
        cursor->suspended_rows[previous->value] = cursor->rows;
        cursor->rows = (line_row_vector){};
    }
    if (cursor->suspended_rows && cursor->suspended_rows[owner->value].count) {
        VECTOR_FREE(&cursor->rows);
        cursor->rows = cursor->suspended_rows[owner->value];
        cursor->suspended_rows[owner->value] = (line_row_vector){};
        return;
    }
    const struct slice_sequence *sequence = &contents->sequences.items[owner->value];
    line_rows_unpack(cursor_create(contents->bytes.items + sequence->offset, sequence->size, false),
                     sequence->start, &cursor->rows);
}

static void enter_owner(struct location_cursor *cursor, const struct interval *owner)
{
    load_rows(cursor, owner);
    cursor->owner = owner;
    /* Before the first row that starts in the interval, so that a hidden one there is seen. */
    size_t earlier_count = owner->start ? VECTOR_UPPER_BOUND(&cursor->rows, owner->start - 1) : 0;
    cursor->row_index = earlier_count ? earlier_count - 1 : 0;
    cursor->end_index = VECTOR_UPPER_BOUND(&cursor->rows, owner->end - 1);
    cursor->next_with_line = 0;
    cursor->previous_with_line = nullptr;
}

struct row_location location_cursor_advance(struct location_cursor *cursor, uint64_t address,
                                            uint64_t *until)
{
    const struct interval *owner =
        interval_map_advance(&cursor->contents->line_owners, &cursor->next_owner, address, until);
    if (!owner)
        return (struct row_location){};
    if (owner != cursor->owner)
        enter_owner(cursor, owner);
    const struct line_row *rows = cursor->rows.items;
    size_t index = cursor->row_index;
    for (; index + 1 < cursor->end_index && rows[index + 1].address <= address; index++)
        if (rows[index].line && rows[index].address >= owner->start)
            cursor->previous_with_line = &rows[index];
    cursor->row_index = index;
    if (index + 1 < cursor->end_index)
        *until = MIN(*until, rows[index + 1].address);

    struct row_location location = {.row = &rows[index],
                                    .table = cursor->contents->sequences.items[owner->value].table};
    if (!rows[index].line) {
        size_t next = MAX(cursor->next_with_line, index);
        while (next < cursor->end_index && !rows[next].line)
            next++;
        cursor->next_with_line = next;
        location.previous = cursor->previous_with_line;
        location.next = next < cursor->end_index ? &rows[next] : nullptr;
    }
    return location;
}

void location_cursor_free(struct location_cursor *cursor)
{
    for (size_t i = 0; cursor->suspended_rows && i < cursor->contents->sequences.count; i++)
        VECTOR_FREE(&cursor->suspended_rows[i]);
    memory_free(cursor->suspended_rows);
    VECTOR_FREE(&cursor->rows);
}
