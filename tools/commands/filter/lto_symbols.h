/* Clang's LTO renames a static function to NAME.llvm.HASH, NAME.NUMBER or NAME$HASH, and the
 * kallsyms of many kernels prints only NAME. */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_LTO_SYMBOLS_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_LTO_SYMBOLS_H

#include "format/support/intern_table.h"
#include "format/support/sort.h"
#include "tools/symbolizer/frames.h"

typedef VECTOR(symdex_symbol) symbol_vector;

/* Start from `= {}`. */
struct lto_symbols {
    struct intern_table modules; /* a hash of each index whose symbols are in `renamed` */
    pair_vector renamed;         /* sorted: a hash of the index and NAME, and the symbol's index */
    symbol_vector result;
};

/* Returns `exact_matches`, followed by the functions of `index` that are `name` with an LTO suffix.
 * The result is valid until the next call. */
const symbol_vector *lto_symbols_find(struct lto_symbols *symbols, const symdex *index,
                                      const char *name, const struct symbols *exact_matches);
void lto_symbols_deinit(struct lto_symbols *symbols);

#endif
