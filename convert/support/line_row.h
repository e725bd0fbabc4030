/* A row of a line table, as every source of debug information gives it. */
#ifndef SYMDEX_CONVERT_SUPPORT_LINE_ROW_H
#define SYMDEX_CONVERT_SUPPORT_LINE_ROW_H

#include "format/support/vector.h"

struct line_row {
    uint64_t address;
    uint32_t file; /* an index in the files of its line table */
    uint32_t line, column, discriminator;
};
typedef VECTOR(struct line_row) line_row_vector;

#endif
