/* libdw opens only ELF files, so the DWARF sections of another format are copied into one. */
#ifndef SYMDEX_TOOLS_COMMANDS_VERIFY_ELF_WRAPPER_H
#define SYMDEX_TOOLS_COMMANDS_VERIFY_ELF_WRAPPER_H

#include "format/object/object_file.h"

/* Appends `size` bytes at `offset` of `file` to `fd`. False with errno set after a failure. */
bool append_object_bytes(int fd, const struct object_file *file, uint64_t offset, uint64_t size);

/* Returns the descriptor of an unnamed file, or -1 after a failure. `file` is little-endian, and
 * has ELF's section names. */
int elf_wrapper_create(const struct object_file *file, struct error *error);

#endif
