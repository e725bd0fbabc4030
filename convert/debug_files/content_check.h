/* Detects another program's debug file that has the binary's build ID and code layout. */
#ifndef SYMDEX_CONVERT_DEBUG_FILES_CONTENT_CHECK_H
#define SYMDEX_CONVERT_DEBUG_FILES_CONTENT_CHECK_H

#include "format/object/object_file.h"

/* Compares what both files have: the sizes of the data, the code, and a sample of the symbols.
 * `shift` takes the addresses of `candidate` to those of `binary`. */
bool debug_file_validate_content(const struct object_file *binary,
                                 const struct object_file *candidate, uint64_t shift,
                                 struct error *reason);

#endif
