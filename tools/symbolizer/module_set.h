/* An LRU cache of modules, bounded in count and memory, which also records failures. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_MODULE_SET_H
#define SYMDEX_TOOLS_SYMBOLIZER_MODULE_SET_H

#include "tools/symbolizer/resolve.h"

struct module_set;

/* The set opens modules of `symbolizer`, with a copy of `options`. */
struct module_set *module_set_create(struct symbolizer *symbolizer,
                                     const struct resolve_options *options);
void module_set_destroy(struct module_set *set);

/* As module_open, with `arch` (if not nullptr) in place of the set's. The module stays valid until
 * the next call. A recorded failure returns nullptr without setting `error` again. */
struct module *module_set_open(struct module_set *set, const char *path, const char *build_id,
                               const char *arch, struct error *error);

#endif
