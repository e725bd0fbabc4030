/* A binary on standard input, which the path "-" names. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_STANDARD_INPUT_H
#define SYMDEX_TOOLS_SYMBOLIZER_STANDARD_INPUT_H

#include "format/support/error.h"

/* Does nothing unless `path`, which may be nullptr, is "-". Then makes standard input a regular
 * file, by copying a pipe to a temporary one, and moves its position to the end. Call it only for a
 * path from the command line: a request's "-" must not consume the requests after it. */
bool standard_input_capture(const char *path, struct error *error);

#endif
