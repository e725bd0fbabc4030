/* From a profile's mapping to its index and its load bias, by the conventions that pprof follows.
 */
#ifndef SYMDEX_TOOLS_COMMANDS_PPROF_MAPPING_H
#define SYMDEX_TOOLS_COMMANDS_PPROF_MAPPING_H

#include "tools/symbolizer/module_locator.h"

/* A Mapping message, with its strings. */
struct profile_mapping {
    symdex_mapping range;
    const char *path, *build_id; /* "" if unknown */
};

/* Whether the path is a placeholder such as [vdso] or //anon, and there is no build ID either. */
bool mapping_is_anonymous(const struct profile_mapping *mapping);

bool mapping_is_kernel(const struct profile_mapping *mapping);

/* Sets `module`, `index`, `file` and `is_found_by_path` of `binary`. */
bool mapping_open_module(const struct profile_mapping *mapping, struct module_locator *locator,
                         struct module_address *binary, struct error *error);

bool mapping_compute_placement(const struct profile_mapping *mapping, const symdex *index,
                               symdex_placement *placement, struct error *error);

#endif
