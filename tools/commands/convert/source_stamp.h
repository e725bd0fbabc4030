/* Records which files a store's entry was converted from, so that the next run can skip them. The
 * stamp is a hash of their `stat` data. It is an extended attribute, because an index's bytes must
 * not depend on it. An entry without one is converted again and compared. */
#ifndef SYMDEX_TOOLS_COMMANDS_CONVERT_SOURCE_STAMP_H
#define SYMDEX_TOOLS_COMMANDS_CONVERT_SOURCE_STAMP_H

#include "tools/commands/convert/debug_inputs.h"

/* Call it after the last write to `output_fd`. */
void source_stamp_write(int output_fd, const struct stat *input,
                        const struct debug_inputs *debug_inputs);

bool source_stamp_matches(const char *output_path, const struct stat *output,
                          const struct stat *input, const struct debug_inputs *debug_inputs);

#endif
