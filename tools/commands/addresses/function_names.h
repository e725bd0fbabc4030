/* From a function's name as the user typed it to the names that an index has for that function. */
#ifndef SYMDEX_TOOLS_COMMANDS_ADDRESSES_FUNCTION_NAMES_H
#define SYMDEX_TOOLS_COMMANDS_ADDRESSES_FUNCTION_NAMES_H

#include "query/symdex.h"

/* As symdex_find_function, but `name` may also be a demangled name. That need not give the
 * parameters, the return type or the last template arguments, and its spaces do not count. */
symdex_status find_function_ranges(const symdex *index, const char *name, unsigned flags,
                                   symdex_visitor *visit, void *context);

#endif
