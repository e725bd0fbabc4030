#include "tools/commands/common/output_options.h"

unsigned option_parse_nearest_line(const struct command_usage *usage, const char *value)
{
    static const char *const names[] = {"prev", "next", "either", nullptr};
    static const unsigned flags[] = {SYMDEX_NEAREST_PREV, SYMDEX_NEAREST_NEXT,
                                     SYMDEX_NEAREST_EITHER};
    return flags[value ? option_parse_choice(usage, "--nearest-line", value, names) : 0];
}

void option_parse_prefix_map(const struct command_usage *usage, const char *value,
                             prefix_maps *maps)
{
    struct prefix_map map;
    if (!prefix_map_parse(value, &map))
        usage_report_error(usage, "--prefix-map takes OLD=NEW, not '%s'", value);
    VECTOR_PUSH(maps, map);
}
