/* Decodes one FunctionInfo of a GSYM file, to the results that LLVM's GsymReader gives. */
#ifndef SYMDEX_CONVERT_EXTRACT_GSYM_FUNCTION_H
#define SYMDEX_CONVERT_EXTRACT_GSYM_FUNCTION_H

#include "convert/extract/function_array.h"
#include "format/object/gsym/gsym.h"

struct gsym_tables {
    struct gsym_header header;
    struct section_data data; /* the whole file */
    struct object_section strings;
    line_table_file_vector files;
};

/* Sets the operations of a function array whose context is a `struct gsym_tables`. */
void gsym_set_function_decoder(struct function_array *table);

#endif
