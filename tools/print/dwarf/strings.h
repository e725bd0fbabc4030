/*
 * The index's names and paths as `.debug_str` and `.debug_line_str`, and its function records.
 *
 * This reads the index's tables directly: a frame has either the linkage name or the source name,
 * and a DIE needs both. Failures are recorded in `query.status`.
 */
#ifndef SYMDEX_TOOLS_PRINT_DWARF_STRINGS_H
#define SYMDEX_TOOLS_PRINT_DWARF_STRINGS_H

#include "format/support/intern_table.h"
#include "query/index/index.h"
#include "tools/print/dwarf/elf_writer.h"
#include "tools/symbolizer/function_walk.h"

/* Offsets are into `.debug_line_str`, where 0 is the empty string. */
struct exported_path {
    uint32_t offset;
    uint32_t relative_offset;  /* of the part after the build directory */
    uint32_t directory_offset; /* of the build directory, or 0 */
    bool is_absolute;
};

struct dwarf_strings {
    struct query query;

    /* `.debug_str` is not buffered: the index holds its strings. */
    uint32_t *name_offsets; /* by name index; 0 until first use */
    u32_vector used_names;
    uint64_t names_size;

    byte_vector line_strings;
    uint32_t unit_name_offset;          /* of the name that all units share */
    VECTOR(struct exported_path) paths; /* by path index; 0 is unknown */
    struct intern_table path_indexes;   /* by the address of the index's string */
};

/* Names are offsets into `.debug_str`. A field is 0 if the DIE has no such attribute. */
struct exported_declaration {
    uint32_t name, linkage_name;
    uint32_t path_index, line;
};

void dwarf_strings_init(struct dwarf_strings *strings, const symdex *index);
void dwarf_strings_deinit(struct dwarf_strings *strings);

/* `path` is borrowed from the index. */
static inline uint32_t dwarf_strings_find_path(const struct dwarf_strings *strings,
                                               const char *path)
{
    uint32_t link = intern_table_find_u64(&strings->path_indexes, (uintptr_t)path);
    return link ? link - 1 : 0;
}

/* The index of the function record of a scope that DWARF described. */
uint32_t dwarf_strings_find_function(struct dwarf_strings *strings,
                                     const struct inline_node *scope);

struct exported_declaration dwarf_strings_read_declaration(struct dwarf_strings *strings,
                                                           uint32_t function_index);

void dwarf_strings_write_sections(struct dwarf_strings *strings, struct elf_writer *elf);

#endif
