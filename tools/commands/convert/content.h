/* Distinguishes programs that have the same build ID and code, but different names or lines. */
#ifndef SYMDEX_TOOLS_COMMANDS_CONVERT_CONTENT_H
#define SYMDEX_TOOLS_COMMANDS_CONVERT_CONTENT_H

#include "query/symdex.h"
#include "tools/commands/convert/batch.h"

/* True if the indexes have different functions, lines or symbols. False also if that proves nothing
 * about their DWARF: one is incomplete, or they differ in detail or prefix maps. */
bool content_differs_between_indexes(const symdex *left, const symdex *right);

/* Compares two files that both have DWARF. Unless their DWARF sections have equal bytes, converts
 * both in a child process, because compression and dwz change the bytes but not the content. */
bool content_differs_between_files(const char *left, const char *right, const char *arch,
                                   const struct convert_options *options);

#endif
