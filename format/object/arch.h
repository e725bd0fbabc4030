/* Architecture names, as in `binary.arch` and `symdex_info.arch`. */
#ifndef SYMDEX_FORMAT_OBJECT_ARCH_H
#define SYMDEX_FORMAT_OBJECT_ARCH_H

#include "format/object/object_file.h"

/* An unknown architecture is named after its numeric codes: "em94", "cpu6-1". */
void arch_get_elf_name(uint32_t machine, bool is_64, bool big_endian, char name[BINARY_ARCH_SIZE]);
void arch_get_macho_name(uint32_t type, uint32_t subtype, char name[BINARY_ARCH_SIZE]);
void arch_get_pe_name(uint32_t machine, char name[BINARY_ARCH_SIZE]);

/* The e_machine for a name from arch_get_elf_name, or EM_NONE. */
uint32_t arch_get_elf_machine(const char *name);

/* "arm64" for "aarch64", and "x86_64" for "amd64" or "x86-64". Any other name is returned as is. */
const char *arch_resolve_alias(const char *name);

/* Sanitizers name a slice of a universal file as PATH:ARCH. Returns ARCH, or nullptr. */
const char *arch_find_suffix(const char *module);

/* Whether bit 0 of a code pointer selects the instruction set: Thumb, microMIPS or MIPS16. */
bool arch_has_isa_bit(const char *name);

#endif
