/*
 * An address space: which binary holds an address as the user has it, and at which link-time
 * address. It is one binary and where it was loaded, or all the mappings of a process.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_ADDRESS_SPACE_H
#define SYMDEX_TOOLS_SYMBOLIZER_ADDRESS_SPACE_H

#include "tools/symbolizer/module_locator.h"

enum address_space_kind {
    SPACE_LINKED, /* addresses are link-time ones already */
    SPACE_OFFSETS,
    SPACE_BASE,
    SPACE_KERNEL,
    SPACE_MAPPING,
    SPACE_MAPS,
    SPACE_PROCESS,
};

/* Start from `= {}`. */
struct address_space_options {
    enum address_space_kind kind;
    uint64_t address; /* the load address, or that of `_stext` */
    symdex_mapping mapping;
    const char *maps; /* a copy of /proc/PID/maps */
    unsigned pid;
    const char *build_id; /* if the one binary was opened by its ID */
    struct module_locator_options locator;
};

static inline bool address_space_is_process(const struct address_space_options *options)
{
    return options->kind == SPACE_MAPS || options->kind == SPACE_PROCESS;
}

struct address_space;

/* The space of one binary, which owns `module` from here on. nullptr after a failure. */
struct address_space *address_space_create_for_module(struct module *module, const char *path,
                                                      const struct address_space_options *options,
                                                      struct error *error);

/* The space of SPACE_MAPS or SPACE_PROCESS. The mappings are read once, now. */
struct address_space *address_space_create_for_process(const struct address_space_options *options,
                                                       struct symbolizer *symbolizer,
                                                       struct error *error);

void address_space_destroy(struct address_space *space);

/* Repeats the search, at a bounded rate, if the space's one binary has a reduced index. Returns
 * true if the module was replaced, which invalidates every site. No other thread may use the space.
 */
bool address_space_retry_module(struct address_space *space);

/* An address in no mapping succeeds, with no index. Returns false if the mapping is ambiguous, or
 * its file is gone or was replaced.
 *
 * `flags` are the lookup's: with SYMDEX_RETURN_ADDRESS the byte before decides the mapping. The
 * lookup still has to subtract. */
bool address_space_find(struct address_space *space, uint64_t address, unsigned flags,
                        struct module_address *site, struct error *error);

/* The one binary of a space, for symbols and sections. It has no index in a process's space. */
struct module_address address_space_get_binary(const struct address_space *space);

#endif
