/* Prints functions and symbols, as text or as one line of JSON each. */
#ifndef SYMDEX_TOOLS_PRINT_LISTING_H
#define SYMDEX_TOOLS_PRINT_LISTING_H

#include "tools/support/output.h"
#include "tools/symbolizer/function_walk.h"
#include "tools/symbolizer/name_filter.h"
#include "tools/symbolizer/overlays.h"

struct listing {
    struct output output;
    struct name_filter names;
    struct overlays overlays; /* of the index, to print link-time addresses */
    bool json;
    bool no_lines, no_inlines;
    unsigned address_digits; /* for the columns of symbols */

    /* Of the function or symbol that is being written. */
    uint64_t displacement; /* its address in the index, minus its link-time address */
    const char *section;   /* nullptr unless it is in an overlay */
};

void listing_write_function(struct listing *listing, const struct function_info *function);
void listing_write_symbol(struct listing *listing, const symdex_symbol *symbol);

#endif
