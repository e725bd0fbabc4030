/* From the name of a section or a symbol to its address, in one index. Start from `= {}`. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_NAME_RESOLVER_H
#define SYMDEX_TOOLS_SYMBOLIZER_NAME_RESOLVER_H

#include "format/support/string_view.h"
#include "format/support/vector.h"
#include "tools/symbolizer/module.h"

/* Sorted by hash, and made on first use. A readable name can be megabytes, so none is kept. */
struct name_table {
    bool is_built;
    VECTOR(struct hashed_name) entries;
};

struct names {
    struct name_table sections, demangled;
    struct symbols found;
};

void names_deinit(struct names *names);

/* The first section of a name, or SYMDEX_NOT_FOUND. */
symdex_status names_find_section(struct names *names, const symdex *index, const char *name,
                                 symdex_section *section);

/* As names_find_section, for a section that the command line names. Reports a failure. */
bool names_require_section(struct names *names, struct module *module, const char *path,
                           const char *name, symdex_section *section);

/* Puts the symbols of a linkage name in names->found. Failing that it takes a demangled name, whose
 * parameters may be left out: `ns::work(int)` or `ns::work`. */
symdex_status names_find_symbols(struct names *names, struct module *module, const char *name);

enum { NAME_VARIANTS_MAX = 3 };

/* The ways to type a demangled name: whole, without its parameters, and also without its return
 * type or ABI tag. Returns how many there are. */
size_t demangled_name_get_variants(const char *name,
                                   struct string_view variants[NAME_VARIANTS_MAX]);

#endif
