/* One unit's line table: its files, and its line program. */
#ifndef SYMDEX_TOOLS_PRINT_DWARF_LINE_TABLE_H
#define SYMDEX_TOOLS_PRINT_DWARF_LINE_TABLE_H

#include "tools/print/dwarf/strings.h"

/* The registers of the line number state machine. */
struct line_registers {
    uint64_t address;
    uint32_t file, line, column;
};

struct line_table_writer {
    struct export_target target;
    const struct dwarf_strings *strings;
    u32_vector files;       /* the path index of file 1, 2... */
    uint32_t *file_indexes; /* by path index; 0 if the table lacks that path */
    const char *last_path;  /* caches line_table_add_path */
    uint32_t last_file;
    byte_vector program;
    struct line_registers registers;
    bool in_sequence;
    uint64_t sequence_end;
};

void line_table_init(struct line_table_writer *table, struct export_target target,
                     const struct dwarf_strings *strings);
void line_table_deinit(struct line_table_writer *table);

/* These return a file index, from 1. `path` is borrowed from the index. */
uint32_t line_table_add_file(struct line_table_writer *table, uint32_t path_index);
uint32_t line_table_add_path(struct line_table_writer *table, const char *path);

/* Functions come in address order. */
void line_table_add_rows(struct line_table_writer *table, const struct function_info *function);

/* Appends the table to `.debug_line`, and empties it for the next unit. Returns the offset of the
 * unit's DW_AT_comp_dir in `.debug_line_str`. */
uint32_t line_table_finish(struct line_table_writer *table, byte_vector *section);

#endif
