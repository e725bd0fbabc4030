/* The source location at each address of a slice, for addresses in rising order. */
#ifndef SYMDEX_CONVERT_WRITE_LOCATIONS_H
#define SYMDEX_CONVERT_WRITE_LOCATIONS_H

#include "convert/model/records.h"
#include "convert/model/slice.h"

/* Set `contents`, and leave the others zero. */
struct location_cursor {
    const struct slice_contents *contents;
    size_t next_owner;
    const struct interval *owner;
    line_row_vector rows; /* of the owner's sequence */
    /* For each sequence that another interrupts, its rows until it resumes. nullptr if none does.
     */
    line_row_vector *suspended_rows;
    size_t row_index, end_index; /* the current row, and the end of those that the owner covers */
    size_t next_with_line; /* in a run of line 0: the first later row with a line, or `end_index` */
    const struct line_row *previous_with_line;
};

struct row_location {
    const struct line_row *row; /* nullptr if there is none */
    uint32_t table;
    /* For line 0: the neighbouring rows with a line, or nullptr. One that starts where `row` does
     * is hidden behind it. */
    const struct line_row *previous, *next;
};

/* Lowers `*until` to where the result changes. The next call must not be for an address past that.
 */
struct row_location location_cursor_advance(struct location_cursor *cursor, uint64_t address,
                                            uint64_t *until);
void location_cursor_free(struct location_cursor *cursor);

#endif
