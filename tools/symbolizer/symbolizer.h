/*
 * The state behind a command's lookups: its open modules, the index cache, the debuginfod client
 * and the watched files. Each command has one, and opens modules from one thread. Only the SIGBUS
 * handler (mapping_monitor.c) keeps process-wide state.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_SYMBOLIZER_H
#define SYMDEX_TOOLS_SYMBOLIZER_SYMBOLIZER_H

#include "tools/symbolizer/cache.h"
#include "tools/symbolizer/debuginfod.h"
#include "tools/symbolizer/module.h"
#include "tools/symbolizer/watch.h"

struct resolve_options {
    const char *arch;              /* the slice of a universal file */
    const char *debug_directories; /* joined by ':' */
    const char *debug_file;        /* a debug file or dSYM bundle to try first */
    const char *dwp;
    const char *gsym_directories; /* joined by ':' */
    bool ignores_gsym;
    bool no_debuginfod;
    bool existing_index_only; /* neither convert nor download */
};

/* Start from `= {.options = ...}`. It must not move while a module is open. */
struct symbolizer {
    struct resolve_options options;
    bool may_defer; /* whether a conversion may wait until the lookups justify it */

    struct module_list modules;
    struct cache cache;
    struct debuginfod debuginfod;
    struct watch_list watches;
    char *overwritten_path; /* of an overwritten index that was closed with results still unsent */
};

static inline struct symbolizer *module_get_symbolizer(const struct module *module)
{
    return (struct symbolizer *)((char *)module->list - offsetof(struct symbolizer, modules));
}

/* Closes the modules that are still open. Destroy module sets and address spaces first. */
void symbolizer_deinit(struct symbolizer *symbolizer);

/* Completes the deferred modules, and defers no more. Lookups report any failure. */
void symbolizer_stop_deferring(struct symbolizer *symbolizer);

/* Call this before sending results: it costs one fstat for each module in use. Returns the path of
 * an index that was overwritten in place (`cp`), whose results are invalid, or else nullptr. */
const char *symbolizer_poll_overwritten(struct symbolizer *symbolizer);

/* Resets symbolizer->overwritten_path, once the unsent results have been discarded. */
void symbolizer_clear_overwritten(struct symbolizer *symbolizer);

/* Whether reopening the modules would now give better results: an unreadable index has become
 * valid, or a damaged cache entry was removed. Each event is returned once. */
bool symbolizer_poll_repaired(struct symbolizer *symbolizer);

#endif
