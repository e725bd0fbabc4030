/* `.symtab` and `.dynsym`: the symbol operations of `elf_format`. */
#ifndef SYMDEX_FORMAT_OBJECT_ELF_SYMBOLS_H
#define SYMDEX_FORMAT_OBJECT_ELF_SYMBOLS_H

#include "format/object/symbol_table.h"

bool elf_find_symbol_table(const struct object_file *binary, enum symbol_table_kind kind,
                           struct error *error, struct symbol_table *table);
bool elf_visit_symbols(const struct symbol_table *table, symbol_visitor *visit, void *context,
                       struct error *error);
const char *elf_trim_symbol_name(const struct object_file *binary, const struct symbol_entry *entry,
                                 const char *name);

/* Random access to a table whose `entries` and `section_indices` are loaded. False if `index` is
 * past its end. */
bool elf_get_symbol(const struct symbol_table *table, uint64_t index, struct symbol_entry *entry);

#endif
