/*
 * Resolves what a user names (an index, a binary or a build ID) to a module, through libsymdex's
 * search, the cache, a conversion or debuginfod.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_RESOLVE_H
#define SYMDEX_TOOLS_SYMBOLIZER_RESOLVE_H

#include "format/support/error.h"
#include "tools/symbolizer/symbolizer.h"

/* Opens by `path`, by a build ID in hex, or by both: then `path` is a hint, used only if it is
 * that build. Warnings go to standard error. Returns nullptr after a failure; if `path` could not
 * be opened, error->system_error is set. */
struct module *module_open(struct symbolizer *symbolizer, const char *path, const char *build_id,
                           struct error *error);

/* As module_open, with `options` in place of the symbolizer's. `quiet` suppresses warnings. */
struct module *module_resolve(struct symbolizer *symbolizer, const char *path, const char *build_id,
                              const struct resolve_options *options, bool quiet,
                              struct error *error);

#endif
