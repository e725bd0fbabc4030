/* Chooses functions and symbols by name, for `dump` and `symbols`. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_NAME_FILTER_H
#define SYMDEX_TOOLS_SYMBOLIZER_NAME_FILTER_H

#include "tools/symbolizer/demangle.h"

#include <stddef.h>

#define PATTERN_HELP                                                                               \
    "A PATTERN is a whole name, mangled or not, and may hold the shell's wildcards. It need not "  \
    "give a C++ function's parameters."

struct name_filter {
    char *const *patterns; /* with none, every name passes */
    size_t pattern_count;
    bool keep_mangled;
    bool matched; /* some name has passed */
    struct demangler *demangler;
};

void name_filter_init(struct name_filter *filter, char *const *patterns, size_t count,
                      bool keep_mangled);
void name_filter_deinit(struct name_filter *filter);

/* If the filter has patterns and passed no name, says so and returns false. */
bool name_filter_check(const struct name_filter *filter, const char *noun);

bool name_filter_passes(struct name_filter *filter, const char *name);

/* The name as it is to be shown, valid until the filter's next use. */
const char *name_filter_show(const struct name_filter *filter, const char *name);

#endif
