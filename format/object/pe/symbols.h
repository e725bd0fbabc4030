/* The symbol operations of `pe_format`: COFF symbols are its static table, exports its dynamic. */
#ifndef SYMDEX_FORMAT_OBJECT_PE_SYMBOLS_H
#define SYMDEX_FORMAT_OBJECT_PE_SYMBOLS_H

#include "format/object/symbol_table.h"

bool pe_find_symbol_table(const struct object_file *binary, enum symbol_table_kind kind,
                          struct error *error, struct symbol_table *table);
bool pe_visit_symbols(const struct symbol_table *table, symbol_visitor *visit, void *context,
                      struct error *error);

#endif
