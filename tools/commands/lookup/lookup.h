/* The request handling of `symdex lookup`. */
#ifndef SYMDEX_TOOLS_COMMANDS_LOOKUP_LOOKUP_H
#define SYMDEX_TOOLS_COMMANDS_LOOKUP_LOOKUP_H

#include "tools/print/response.h"
#include "tools/symbolizer/address_space.h"

struct lookup_options {
    unsigned flags;      /* for symdex_lookup */
    bool data;           /* variables in place of code */
    const char *section; /* nullptr, or the section in which addresses are offsets */
};

/* Handles the requests in `arguments`, or if `count` is 0, those on standard input. `style` has
 * only its options set. Returns the exit status. */
int lookup_serve(struct symbolizer *symbolizer, struct address_space *space,
                 const struct lookup_options *options, const struct printer *style, int count,
                 char **arguments);

#endif
