/* The symbol tables of an object file, as one list. */
#ifndef SYMDEX_CONVERT_SYMTAB_SYMBOLS_H
#define SYMDEX_CONVERT_SYMTAB_SYMBOLS_H

#include "convert/symtab/address_layout.h"
#include "convert/symtab/symbol_list.h"

/* Reads every symbol of a binary and of its separate debug file, which may be nullptr: `.dynsym`,
 * MiniDebugInfo, `.symtab`, names for PLT stubs, and the tables of the other formats. Start from `=
 * {}`. */
bool object_symbols_read(const struct object_file *binary, const struct object_file *debug,
                         const struct address_layout *layout, struct error *error,
                         struct object_symbols *symbols);

/* Adds each of `additions` at whose address no code symbol starts. */
void object_symbols_add_missing(struct object_symbols *symbols,
                                const struct object_symbols *additions, const char *path,
                                struct error *error);
void object_symbols_free(struct object_symbols *symbols);

#endif
