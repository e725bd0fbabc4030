/* The symbol operations of `wasm_format`. Its static table is the name section, or an object file's
 * linking section, and its dynamic table is the exports. Only functions are symbols. */
#ifndef SYMDEX_FORMAT_OBJECT_WASM_SYMBOLS_H
#define SYMDEX_FORMAT_OBJECT_WASM_SYMBOLS_H

#include "format/object/symbol_table.h"

bool wasm_find_symbol_table(const struct object_file *binary, enum symbol_table_kind kind,
                            struct error *error, struct symbol_table *table);
bool wasm_visit_symbols(const struct symbol_table *table, symbol_visitor *visit, void *context,
                        struct error *error);

#endif
