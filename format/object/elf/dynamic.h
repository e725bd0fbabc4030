/* The dynamic symbol table of a file without section headers, found through PT_DYNAMIC. */
#ifndef SYMDEX_FORMAT_OBJECT_ELF_DYNAMIC_H
#define SYMDEX_FORMAT_OBJECT_ELF_DYNAMIC_H

#include "format/object/symbol_table.h"

/* Sets `entries` and `names` of `table`, unless the file has no dynamic symbols. */
bool elf_find_dynamic_symbols(const struct object_file *binary, struct error *error,
                              struct symbol_table *table);

#endif
