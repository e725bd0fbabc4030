/* A module: a binary or a build, with its open index. resolve.h finds the index. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_MODULE_H
#define SYMDEX_TOOLS_SYMBOLIZER_MODULE_H

#include "tools/symbolizer/deferred_index.h"
#include "tools/symbolizer/frames.h"
#include "tools/symbolizer/overlays.h"

#include <sys/queue.h>

/* A symbolizer's open modules, and what they share. */
struct module_list {
    LIST_HEAD(, module) open;
    address_hints hints; /* of the current batch */
    atomic_bool has_removed_cache_entry;
};

struct module {
    /* While the module is deferred, this has only the binary's sections, segments and flags. */
    symdex *index;
    struct module_list *list; /* the owner */
    bool is_cache_entry;      /* the index's file is in the cache */
    struct overlays overlays; /* empty until module_load_overlays */
    /* The rest is private to tools/symbolizer/. */
    bool has_loaded_overlays;
    void *memory;                    /* the index's bytes, if it has no file */
    struct mapping_monitor *monitor; /* if the index is a mapped file */
    struct deferred_index *deferred; /* if the module was opened that way */
    symdex_status completion_status;
    LIST_ENTRY(module) link;
};

/* Opens with libsymdex's search, by `path` or else by `id`. nullptr after a failure. */
struct module *module_open_file(struct module_list *list, const char *path,
                                const struct identity *id, const symdex_options *options,
                                symdex_error *error);

/* The same search, for a binary that libsymdex cannot open itself. */
struct module *module_open_for_binary(struct module_list *list, const struct object_file *binary,
                                      const symdex_options *options, symdex_error *error);

/* Takes ownership of `bytes`, which come from malloc. nullptr after a failure. */
struct module *module_open_memory(struct module_list *list, void *bytes, size_t size,
                                  symdex_error *error);

/* Takes ownership of `deferred`. The module serves one thread until module_complete. */
struct module *module_open_deferred(struct module_list *list, struct deferred_index *deferred);
void module_close(struct module *module);

/* Makes module->index the full index, if the module is deferred. The earlier one stays valid. */
symdex_status module_complete(struct module *module);

/* Fills in module->overlays, unless an earlier call has. */
symdex_status module_load_overlays(struct module *module);

/* Looks up a code address. `lookup`, `filter` and the dialects get all their frames here. Several
 * threads may call this at once, each with its own `frames`. */
symdex_status module_lookup_frames(struct module *module, uint64_t address, unsigned flags,
                                   struct frames *frames);

/* Sets the name and address of the symbol that covers an address, which is likely to be code. The
 * name is nullptr if there is none. */
symdex_status module_find_function_symbol(struct module *module, uint64_t address,
                                          symdex_symbol *symbol);

/* symbols_lookup and symbols_find, on the full index. */
symdex_status module_lookup_symbols(struct module *module, uint64_t address, unsigned flags,
                                    struct symbols *symbols);
symdex_status module_find_symbols(struct module *module, const char *name, struct symbols *symbols);

/* Handles the failure of a call on module->index, and returns its message. Removes a damaged cache
 * entry, so that the next open converts again. Several threads may call this at once. */
const char *module_handle_error(struct module *module, symdex_status status);

#endif
