/* One of GSYM's FunctionInfo records: a size, a name, a line table and a tree of inlined calls. */
#ifndef SYMDEX_TOOLS_PRINT_GSYM_FUNCTION_H
#define SYMDEX_TOOLS_PRINT_GSYM_FUNCTION_H

#include "tools/print/gsym/strings.h"
#include "tools/symbolizer/function_walk.h"

/* The function must be shorter than 4 GiB. */
void gsym_append_function(const struct function_info *function, struct gsym_strings *strings,
                          byte_vector *out);

#endif
