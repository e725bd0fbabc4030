/* From a module as another machine or an earlier run named it, to a binary on this machine. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_MODULE_LOCATOR_H
#define SYMDEX_TOOLS_SYMBOLIZER_MODULE_LOCATOR_H

#include "format/support/vector.h"
#include "tools/symbolizer/module_request.h"
#include "tools/symbolizer/resolve.h"

struct module_locator_options {
    VECTOR(const char *)
    binaries;                    /* binaries, indexes or directories of them, that the user names */
    const char *sysroot;         /* a directory that stands for the other machine's root */
    const char *debug_directory; /* searched after the user's: a container's own; may be nullptr */
};

/* A module and an address in it. Valid until the next call on the locator or address space that
 * returned it. */
struct module_address {
    struct module *module; /* valid if `index` is set */
    const symdex *index;   /* nullptr if that is unknown */
    const char *path;      /* the binary as the user or the process names it; "" if there is none */
    const char *file;      /* the binary or index on this machine; "" if there is none */
    uint64_t address;      /* link-time */
    bool is_found_by_path; /* neither the user nor a build ID vouches for `file` */
};

struct module_locator;

/* Borrows the options' strings. nullptr if something that they name cannot be used. */
struct module_locator *module_locator_create(const struct module_locator_options *options,
                                             struct symbolizer *symbolizer, struct error *error);
void module_locator_destroy(struct module_locator *locator);

/* Sets all of a site but its address. A failure is cached, and sets `error` each time. */
bool module_locator_open(struct module_locator *locator, const struct module_request *request,
                         struct module_address *site, struct error *error);

/* The file that the user's roots or the sysroot have for a module's container, such as an APK, from
 * memory_allocate. nullptr if there is none. */
char *module_locator_find_container(struct module_locator *locator,
                                    const struct module_request *request);

/* Whether there is a file for the module. Opens no index. */
bool module_locator_has(struct module_locator *locator, const struct module_request *request);

#endif
