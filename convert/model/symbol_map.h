/* A binary's symbols in address order, without repeats, each with the addresses that it covers. */
#ifndef SYMDEX_CONVERT_MODEL_SYMBOL_MAP_H
#define SYMDEX_CONVERT_MODEL_SYMBOL_MAP_H

#include "convert/symtab/symbols.h"
#include "format/support/spill.h"
#include "format/support/string_view.h"

struct model_symbol {
    uint64_t address, extent;
    uint32_t name_offset;        /* in the map's `names` */
    uint32_t file_name_offset;   /* the same, of the file that the symbol table names; or 0 */
    uint32_t enclosing_distance; /* back to the latest symbol that covers this one's start; or 0 */
    uint32_t flags;              /* SYMBOL_* */
};
typedef VECTOR(struct model_symbol) model_symbol_vector;

struct symbol_map {
    model_symbol_vector
        symbols; /* of those at one address, the last names it and the others are aliases */
    struct spill_buffer names; /* each is terminated */
    bool has_code_symbols;
    bool in_first_use_order; /* lld wrote the table */
};

/* Start from `= {}`. `detail` is a DETAIL_*. It takes over `symbols`, even after a failure. */
bool symbol_map_build(struct symbol_map *map, const struct object_file *binary,
                      struct object_symbols *symbols, unsigned detail, struct error *error);
void symbol_map_free(struct symbol_map *map);

/* Sets each symbol's `enclosing_distance`. */
void link_enclosing_symbols(model_symbol_vector *symbols);

/* For addresses in rising order. */
struct symbol_cursor {
    const model_symbol_vector *symbols;
    size_t next_index; /* of the first symbol after the last address */
    size_t open_count; /* the index plus one of the latest symbol that may still cover it */
};

struct symbol_cursor symbol_cursor_create(const model_symbol_vector *symbols, uint64_t address);

/* The symbol that covers `address`, or nullptr; with `is_code_only`, one in an executable section.
 * Lowers `*until` to where the result may change. */
const struct model_symbol *symbol_cursor_advance(struct symbol_cursor *cursor, uint64_t address,
                                                 bool is_code_only, uint64_t *until);

/* The symbol in an executable section that covers `address`, or nullptr. */
const struct model_symbol *find_code_symbol(const model_symbol_vector *symbols, uint64_t address);

/* The symbols that start at one address and have the extent of the last. */
struct symbol_group {
    struct model_symbol *first;
    size_t count;
};

struct symbol_group find_symbol_group(const model_symbol_vector *symbols, uint64_t address);

/* Makes one of the group the last, which names the address. */
void symbol_group_prefer(struct symbol_group group, size_t index);

#endif
