/* Writes one index, or all under a directory, in another format. */
#ifndef SYMDEX_TOOLS_COMMANDS_EXPORT_EXPORT_H
#define SYMDEX_TOOLS_COMMANDS_EXPORT_EXPORT_H

#include "tools/symbolizer/resolve.h"

enum export_format { EXPORT_NONE, EXPORT_GSYM, EXPORT_DWARF };

/* `operand` is the path that `module` was opened by, or nullptr for a build ID. */
bool export_to_file(struct module *module, const char *operand, enum export_format format,
                    const char *output_path, struct error *error);

/* Writes DWARF to `debug_directory`/.build-id/ab/cdef.debug. ERROR_UNSUPPORTED if the index cannot
 * be exported, or has no GNU build ID. */
bool export_to_debug_directory(struct module *module, const char *operand,
                               const char *debug_directory, struct error *error);

/* Does that for each build that has an index under `input_directory`. Returns an exit status. */
int export_directory(struct symbolizer *symbolizer, const char *input_directory,
                     const char *debug_directory);

#endif
