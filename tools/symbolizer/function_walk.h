/*
 * An index, function by function.
 *
 * The index stores one flat stream of rows that ignores functions. `dump` and the GSYM and DWARF
 * writers need what DWARF had: a function, its lines, and its tree of inlined calls. A
 * function_info is that, rebuilt from symdex_walk for one unbroken run of a function's code.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_FUNCTION_WALK_H
#define SYMDEX_TOOLS_SYMBOLIZER_FUNCTION_WALK_H

#include "query/symdex.h"

/* A row ends where the next starts, and the last at the function's end. */
struct function_row {
    uint64_t start;
    const char *file;
    uint32_t line, column, discriminator;
    bool in_line_table; /* otherwise it has at most the file that the symbol table names */
};

/* One of a scope's address ranges. They are linked in address order, and never touch. */
struct function_span {
    uint64_t start, end;
    uint32_t next;
};

/* Scope 0 is the function, and the others are inlined calls. In a link, 0 is none. */
struct inline_node {
    const char *name;
    const char *call_file;
    uint64_t start_address; /* if has_start */
    bool has_start;
    uint32_t call_line, call_column, call_discriminator;
    uint32_t instance;
    uint32_t depth;
    uint32_t parent, first_child, last_child, next_sibling;
    uint32_t first_span, last_span, span_count;
};

struct function_info {
    uint64_t start, end;
    symdex_frame function; /* the outermost frame at `start` */
    bool located;          /* some row has a file or a line */
    const struct function_row *rows;
    size_t row_count; /* at least 1 */
    const struct inline_node *scopes;
    size_t scope_count; /* at least 1 */
    const struct function_span *spans;
};

/* Returns false to end the walk. `info` is valid during the call; its strings are the index's. */
typedef bool function_visitor(void *context, const struct function_info *info);

/* Visits the code within [start, end), in address order. Variables are passed over. `flags` are
 * those of symdex_walk. */
symdex_status function_walk(const symdex *index, uint64_t start, uint64_t end, unsigned flags,
                            function_visitor *visit, void *context);

/* The scope after this one, parents before their children, or 0 after the last. */
uint32_t function_find_next_inline(const struct function_info *info, uint32_t scope);

#endif
