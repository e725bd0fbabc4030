/* The line protocol of GNU addr2line. */
#ifndef SYMDEX_TOOLS_COMMANDS_DIALECTS_GNU_H
#define SYMDEX_TOOLS_COMMANDS_DIALECTS_GNU_H

#include "tools/print/response.h"
#include "tools/symbolizer/resolve.h"

struct gnu_options {
    const char *binary;
    const char *section; /* nullptr, or the section in which addresses are offsets */
    bool inlines;
};

/* Handles the requests in `arguments`, or if `count` is 0, those on standard input. Returns the
 * exit status. */
int gnu_serve(const struct gnu_options *options, struct printer *printer, int count,
              char **arguments);

#endif
