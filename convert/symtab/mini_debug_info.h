/* MiniDebugInfo: `.gnu_debugdata` holds a small ELF file, compressed with xz, whose symbol table
 * names the functions that `.dynsym` does not. */
#ifndef SYMDEX_CONVERT_SYMTAB_MINI_DEBUG_INFO_H
#define SYMDEX_CONVERT_SYMTAB_MINI_DEBUG_INFO_H

#include "format/object/object_file.h"

/* For the decompressed file, and for the dictionary that xz asks for. */
enum { MINI_DEBUG_INFO_MIB_MAX = 256 };

/* Decompresses that file into memory, and opens it like any other. */
bool mini_debug_info_open(const struct object_file *binary, const struct object_section *section,
                          struct error *error, struct object_file *embedded_file);

#endif
