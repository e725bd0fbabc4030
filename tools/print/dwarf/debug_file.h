/*
 * Writes an index as a separate ELF debug file: the binary's ID, segments, sections and symbols,
 * and DWARF 5 with the line tables, the functions with their inlined calls, and variables'
 * declarations.
 *
 * `.debug_info` and the string tables, which are most of the file, are streamed. The same index
 * gives the same bytes.
 */
#ifndef SYMDEX_TOOLS_PRINT_DWARF_DEBUG_FILE_H
#define SYMDEX_TOOLS_PRINT_DWARF_DEBUG_FILE_H

#include "format/support/error.h"
#include "query/symdex.h"

/* Fails with ERROR_UNSUPPORTED if a debug file cannot describe the index's binary. `input_name` is
 * for the message. */
bool debug_file_check_exportable(const symdex *index, const char *input_name, struct error *error);

/* The index must have passed that check. `fd` is an empty, seekable file. */
bool debug_file_write(const symdex *index, int fd, const char *output_name, struct error *error);

/* Whether the file at `path` came from debug_file_write, so that replacing it loses nothing. */
bool debug_file_is_exported(const char *path);

#endif
