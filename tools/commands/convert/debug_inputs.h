/* The files other than the input from which a conversion reads DWARF. */
#ifndef SYMDEX_TOOLS_COMMANDS_CONVERT_DEBUG_INPUTS_H
#define SYMDEX_TOOLS_COMMANDS_CONVERT_DEBUG_INPUTS_H

#include "convert/convert.h"

struct debug_inputs {
    struct stat files[2]; /* the separate debug file and the dwz supplement, where they exist */
    size_t count;
    bool has_dwarf; /* the input or its debug file does */
};

/* Searches for the files of `binary` as convert() does. */
struct debug_inputs debug_inputs_find(const struct object_file *binary,
                                      const struct convert_options *options);

#endif
