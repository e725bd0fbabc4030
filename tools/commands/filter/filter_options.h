/* The settings of `symdex filter` and `llvm-symbolizer --filter-markup`. */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_FILTER_OPTIONS_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_FILTER_OPTIONS_H

#include "format/support/prefix_map.h"
#include "tools/symbolizer/address_space.h"

struct filter_options {
    struct resolve_options resolve;
    struct address_space_options space; /* for bare addresses; a placement is the first binary's */
    const char *log_path;               /* nullptr for standard input */
    const struct prefix_map *maps;
    size_t map_count;
    unsigned lookup_flags;
    unsigned languages; /* to demangle */
    bool color;
};

#endif
