/* The line protocol of llvm-symbolizer and llvm-addr2line. */
#ifndef SYMDEX_TOOLS_COMMANDS_DIALECTS_LLVM_H
#define SYMDEX_TOOLS_COMMANDS_DIALECTS_LLVM_H

#include "tools/print/response.h"
#include "tools/symbolizer/resolve.h"

struct llvm_options {
    bool is_addr2line;
    const char *binary, *build_id; /* at most one; with neither, each request names its module */
    struct resolve_options resolve;
    unsigned flags; /* for symdex_lookup */
    bool inlines;
    bool has_relative_addresses; /* to the image base, in a PE file */
    uint64_t adjustment;         /* is taken from each address */
};

/* Handles the requests in `arguments`, or if `count` is 0, those on standard input. Returns the
 * exit status. */
int llvm_serve(const struct llvm_options *options, struct printer *printer, int count,
               char **arguments);

#endif
