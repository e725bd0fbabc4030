/* Fills in the lines of a profile's locations, with one batch lookup for each mapping. */
#ifndef SYMDEX_TOOLS_COMMANDS_PPROF_SYMBOLIZE_H
#define SYMDEX_TOOLS_COMMANDS_PPROF_SYMBOLIZE_H

#include "tools/commands/pprof/profile.h"
#include "tools/symbolizer/module_locator.h"

#include <time.h>

struct profile_options {
    unsigned flags;          /* of symdex_lookup */
    const char *main_binary; /* for a first mapping that has no path and no build ID; or nullptr */
    struct timespec profile_time; /* when the profile's file was modified, or 0 for a pipe */
    bool demangle;
    bool force; /* also replace the lines that the profile has */
    bool quiet; /* report only the mappings that failed */
};

/* Reports each mapping's counts on standard error. A mapping without a usable index is a warning,
 * and stays unchanged. Fails if an index is damaged, or the profile grows past its limit. */
bool profile_symbolize(struct profile *profile, struct module_locator *locator,
                       const struct profile_options *options, struct error *error);

#endif
