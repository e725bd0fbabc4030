/* The options that say how frames are formatted, which several commands share. */
#ifndef SYMDEX_TOOLS_COMMANDS_COMMON_OUTPUT_OPTIONS_H
#define SYMDEX_TOOLS_COMMANDS_COMMON_OUTPUT_OPTIONS_H

#include "format/support/prefix_map.h"
#include "format/support/vector.h"
#include "query/symdex.h"
#include "tools/support/options.h"

enum {
    OPTION_NO_DEMANGLE = 384 /* above any command's own */,
    OPTION_NEAREST_LINE,
    OPTION_PREFIX_MAP
};

typedef VECTOR(struct prefix_map) prefix_maps;

/* The lookup flags for the value of NEAREST_LINE_OPTION. */
unsigned option_parse_nearest_line(const struct command_usage *usage, const char *value);

/* Adds the value of PREFIX_MAP_OPTION. */
void option_parse_prefix_map(const struct command_usage *usage, const char *value,
                             prefix_maps *maps);

// clang-format off
#define NO_DEMANGLE_OPTION \
    {OPTION_NO_DEMANGLE, "no-demangle", nullptr, "print linkage names as they are"}
#define NEAREST_LINE_OPTION \
    {OPTION_NEAREST_LINE, "nearest-line", "[=prev|next|either]", \
     "where the compiler gave no line, estimate one from a neighbour (default: prev)"}
#define PREFIX_MAP_OPTION \
    {OPTION_PREFIX_MAP, "prefix-map", "OLD=NEW", \
     "rewrite source paths that start with OLD; may be repeated, and the last that fits wins"}
// clang-format on

#endif
