/* Copies a log from standard input to standard output as it arrives, with its frames symbolized. */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_FILTER_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_FILTER_H

#include "tools/commands/filter/filter_options.h"
#include "tools/support/output.h"

/* `symdex filter`, from a descriptor to an output that the caller finishes. False after a failure,
 * which has been reported. A frame that cannot be symbolized is no failure. */
bool filter_log(const struct filter_options *options, int input, struct output *output);

/* The same for markup alone, by llvm-symbolizer's conventions. */
bool filter_llvm_markup(const struct filter_options *options, int input, struct output *output);

#endif
