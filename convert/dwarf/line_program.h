/* Runs a line table's program. */
#ifndef SYMDEX_CONVERT_DWARF_LINE_PROGRAM_H
#define SYMDEX_CONVERT_DWARF_LINE_PROGRAM_H

#include "convert/dwarf/line_header.h"
#include "convert/support/line_row.h"

/* At least one row, in address order. Two share an address only if the first has a line and the
 * second has line 0. */
struct raw_sequence {
    const struct line_row *rows;
    size_t count;
    uint64_t end;
    uint64_t origin;     /* the address that the program first set, perhaps a tombstone */
    uint32_t first_line; /* even if a later row at that address hides it */
    const uint8_t *last_opcode;
};

typedef void sequence_visitor(void *context, const struct raw_sequence *sequence);

/* Returns the first opcode that is malformed, or nullptr. `rows` is memory to reuse. */
const uint8_t *line_program_run(struct line_header *header, line_row_vector *rows,
                                sequence_visitor *visit, void *context);

#endif
