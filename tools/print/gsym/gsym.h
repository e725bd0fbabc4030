/*
 * Writes an index as a GSYM file, version 1, for LLVM's readers and those modelled on them.
 *
 * GSYM holds names, files, lines and inline chains, so columns, discriminators and variables are
 * omitted. For any code address its reader gives the frames that symdex_lookup gives.
 */
#ifndef SYMDEX_TOOLS_PRINT_GSYM_GSYM_H
#define SYMDEX_TOOLS_PRINT_GSYM_GSYM_H

#include "format/support/error.h"
#include "query/symdex.h"

/* Writes to `fd`, in order, and only once the whole index has been read without an error.
 * `output_name` is for messages. `*size` is the number of bytes written. */
bool gsym_write(const symdex *index, int fd, const char *output_name, struct error *error,
                uint64_t *size);

#endif
