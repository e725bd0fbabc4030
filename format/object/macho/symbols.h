/* The nlist entries of LC_SYMTAB: the symbol operations of `macho_format`. */
#ifndef SYMDEX_FORMAT_OBJECT_MACHO_SYMBOLS_H
#define SYMDEX_FORMAT_OBJECT_MACHO_SYMBOLS_H

#include "format/object/symbol_table.h"

enum { NLIST_SIZE_32 = 12, NLIST_SIZE_64 = 16 };

bool macho_find_symbol_table(const struct object_file *binary, enum symbol_table_kind kind,
                             struct error *error, struct symbol_table *table);
bool macho_visit_symbols(const struct symbol_table *table, symbol_visitor *visit, void *context,
                         struct error *error);
const char *macho_trim_symbol_name(const struct object_file *binary,
                                   const struct symbol_entry *entry, const char *name);

#endif
