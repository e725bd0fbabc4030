/* Appends the entries of a symbol table of any object format to a list of symbols. */
#ifndef SYMDEX_CONVERT_SYMTAB_COLLECTOR_H
#define SYMDEX_CONVERT_SYMTAB_COLLECTOR_H

#include "convert/symtab/symbol_list.h"
#include "format/object/symbol_table.h"

/* Moves `symbol`, which is defined in `section` of `binary`, by rules of one object format. */
typedef void symbol_adjuster(void *context, const struct object_file *binary,
                             const struct object_section *section, struct object_symbol *symbol);

struct symbol_collector {
    struct object_symbols *symbols;
    struct error *error;
    symbol_adjuster *adjust; /* may be nullptr */
    void *context;
};

/* `name_offsets` may be nullptr. Otherwise it gets, by symbol index, the offset of each name in
 * the symbols' strings, or 0 for an entry without one. */
bool symbol_collector_add_table(const struct symbol_collector *collector,
                                const struct object_file *binary, enum symbol_table_kind kind,
                                u32_vector *name_offsets);

#endif
