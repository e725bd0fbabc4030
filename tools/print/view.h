/* The final checks and cleanup of the commands that print or export one index. */
#ifndef SYMDEX_TOOLS_PRINT_VIEW_H
#define SYMDEX_TOOLS_PRINT_VIEW_H

#include "tools/support/output.h"
#include "tools/symbolizer/resolve.h"

/* Fails if the index was overwritten while it was read. */
bool view_check_unmodified(struct module *module, struct error *error);

/* Writes the rest of the output and closes the module. Reports a failed write, an overwritten index
 * or a `status` other than SYMDEX_OK, and returns false. */
bool view_finish(struct output *output, struct module *module, symdex_status status);

#endif
