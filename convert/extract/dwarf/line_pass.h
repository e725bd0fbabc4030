/* A pass over `.debug_line`. It adds each table's files to the model, and its sequences. */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_LINE_PASS_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_LINE_PASS_H

#include "convert/extract/dwarf/state.h"

struct line_pass {
    struct dwarf_state *state;
    enum dwarf_file_kind file_kind;
    const u64_vector *table_offsets; /* of the only tables to read, rising; nullptr for all */
    bool is_files_only;
    struct background_task background_task;
};

void line_pass_run(const struct line_pass *pass);

#endif
