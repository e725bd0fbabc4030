/*
 * Decides whether a binary is the build that was profiled, where the mapping has no build ID. In
 * the right build, the locations that samples have as callers are at call instructions.
 */
#ifndef SYMDEX_TOOLS_COMMANDS_PPROF_BUILD_CHECK_H
#define SYMDEX_TOOLS_COMMANDS_PPROF_BUILD_CHECK_H

#include "tools/commands/pprof/profile.h"
#include "tools/symbolizer/module_locator.h"

#include <time.h>

/* Start from `= {.profile = ..., .profile_time = ...}`, and free `is_caller`. */
struct build_check {
    const struct profile *profile;
    struct timespec profile_time; /* when the profile's file was modified, or 0 for a pipe */
    bool *is_caller;              /* for each location; nullptr until first use */
};

/* Fails if `binary` is another build, or if it is newer than the profile and nothing confirms it.
 * `addresses` are the link-time addresses of the locations at `location_indexes`. */
bool build_check_binary(struct build_check *check, const struct module_address *binary,
                        const uint32_t *location_indexes, const u64_vector *addresses,
                        struct error *error);

#endif
