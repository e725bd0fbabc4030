/*
 * A binary whose conversion is put off: each code address gets a small index from only the units
 * that cover it. That goes on until the partial conversions, summed over all processes that share
 * the cache, have cost as much as a full one would.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_DEFERRED_INDEX_H
#define SYMDEX_TOOLS_SYMBOLIZER_DEFERRED_INDEX_H

#include "convert/options.h"
#include "query/symdex.h"
#include "tools/symbolizer/address_hints.h"
#include "tools/symbolizer/cache.h"

struct module;

/* The binary and the options stay valid until `destroy`. */
struct deferred_source {
    const struct object_file *binary;
    const struct convert_options *options;
    /* `debug_file`, unless it is nullptr, replaces the options'. nullptr after reporting a failure.
     */
    struct module *(*open_full)(void *context, const char *debug_file);
    void (*destroy)(void *context);
    void *context;
};

struct deferred_index;

/* nullptr if a full conversion is necessary, or no dearer. Then `source` is not destroyed. */
struct deferred_index *deferred_index_create(const struct deferred_source *source,
                                             struct cache *cache);
void deferred_index_destroy(struct deferred_index *deferred);

/* An index with the binary's sections, segments and flags, and nothing at any address. */
symdex *deferred_index_get_outline(const struct deferred_index *deferred);

/* An index that is valid for `address` (see partial.h) until `deferred` is destroyed. nullptr if
 * the time has come for the full one. */
const symdex *deferred_index_get_partial(struct deferred_index *deferred, uint64_t address,
                                         address_hints *hints);

/* Converts in full, and ends the partial conversions. Call it at most once. */
symdex_status deferred_index_open_full(struct deferred_index *deferred, struct module **full);

#endif
