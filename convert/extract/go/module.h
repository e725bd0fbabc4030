/* Locates the tables of a Go program: the pclntab, which is the runtime's `pcHeader` and what
 * follows it, and the addresses that only the runtime's `moduledata` has. */
#ifndef SYMDEX_CONVERT_EXTRACT_GO_MODULE_H
#define SYMDEX_CONVERT_EXTRACT_GO_MODULE_H

#include "format/object/object_file.h"
#include "format/support/vector.h"

/* The tables of a pclntab, in their order in the file. */
enum go_table { GO_FUNCNAMETAB, GO_CUTAB, GO_FILETAB, GO_PCTAB, GO_FUNCTAB, GO_TABLE_COUNT };

/* An entry of `textsectmap`. The linker splits code that a branch could not span. */
struct go_text_section {
    uint64_t offset; /* the first function entry offset that is in it */
    uint64_t address;
};

struct go_module {
    uint64_t header_address;
    bool has_start_lines; /* the layout of Go 1.20 and later */
    uint8_t instruction_size, pointer_size;
    uint64_t function_count, file_count;
    uint64_t table_offsets[GO_TABLE_COUNT];       /* from the header */
    struct object_section tables[GO_TABLE_COUNT]; /* the last extends to the end of its segment */
    struct object_section funcdata;               /* from `gofunc` to the end of its segment */
    VECTOR(struct go_text_section) text_sections; /* by offset; the first is at 0 */
};

/* Whether `file` is a Go program, with a pclntab of Go 1.18 or later. */
bool go_module_is_present(const struct object_file *file);

/* Free the module even after a failure. */
bool go_module_read(const struct object_file *file, struct error *error, struct go_module *module);
void go_module_free(struct go_module *module);

#endif
