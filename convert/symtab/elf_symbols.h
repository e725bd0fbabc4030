/* The symbols of an ELF file, with what only ELF has: PLT stubs, MiniDebugInfo and `.opd`. */
#ifndef SYMDEX_CONVERT_SYMTAB_ELF_SYMBOLS_H
#define SYMDEX_CONVERT_SYMTAB_ELF_SYMBOLS_H

#include "convert/symtab/address_layout.h"
#include "convert/symtab/symbol_list.h"

/* Appends the symbols of a binary and of its debug file, which may be nullptr. */
bool elf_symbols_read(const struct object_file *binary, const struct object_file *debug,
                      const struct address_layout *layout, struct error *error,
                      struct object_symbols *symbols);

#endif
