/* The state of one search for a module, and the best module so far. resolve.c has the order. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_SEARCH_H
#define SYMDEX_TOOLS_SYMBOLIZER_SEARCH_H

#include "convert/options.h"
#include "format/object/fingerprint.h"
#include "format/object/identity.h"
#include "tools/symbolizer/symbolizer.h"

struct module_search {
    struct symbolizer *symbolizer;
    const struct resolve_options *options;
    bool quiet;
    struct convert_options convert_options;
    struct object_file binary; /* what to convert; it has no path until there is one */
    struct identity id;
    struct fingerprint fingerprint; /* of `binary`, unless `by_id` */
    bool by_id;
    bool in_container; /* libsymdex cannot open the path, so it searches for `binary` */
    uint64_t unpack_key;
    bool downloaded; /* some of the DWARF comes from a server */

    struct module *best;
    unsigned detail_rank;
    struct convert_report report; /* of the conversion that made `best`, if one did */
    struct error failure;         /* of a conversion */
};

/* A symdex_options.warn whose context is the search. */
void search_report_warning(void *context, const char *message);

/* Warns of what the conversion that made `best` had to leave out. */
void search_warn_incomplete(struct module_search *search);

bool search_has_full_index(const struct module_search *search);

/* Keeps `module` if it has the highest detail rank so far, and closes the losing module. */
bool search_consider_module(struct module_search *search, struct module *module);

/* Opens an index if it is the requested build's: neither a cache nor a server is trusted. */
struct module *search_open_confirmed(const struct module_search *search, const char *path,
                                     symdex_error *library_error);

#endif
