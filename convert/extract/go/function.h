/* Decodes one function of a pclntab: its `_func` record, its pc-value tables and its inline tree.
 */
#ifndef SYMDEX_CONVERT_EXTRACT_GO_FUNCTION_H
#define SYMDEX_CONVERT_EXTRACT_GO_FUNCTION_H

#include "convert/extract/function_array.h"
#include "convert/extract/go/module.h"

struct go_tables {
    const struct object_file *file;
    struct go_module module;
    struct section_data tables[GO_TABLE_COUNT], funcdata;
    u64_vector path_offsets; /* in runtime.filetab, by file index minus one */
};

/* Sets the operations of a function array whose context is a `struct go_tables`. */
void go_set_function_decoder(struct function_array *table);

#endif
