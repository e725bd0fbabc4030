/* Checks the index's symbols against the symbol table, and its variables against the DWARF. */
#ifndef SYMDEX_TOOLS_COMMANDS_VERIFY_SYMBOL_CHECK_H
#define SYMDEX_TOOLS_COMMANDS_VERIFY_SYMBOL_CHECK_H

#include "tools/commands/verify/result_comparison.h"

struct symbol_verifier {
    VECTOR(symdex_symbol) symbols; /* the index's */
    bool has_variables;            /* a reduced index has none */
    struct range_comparison names, variables;
    size_t unchecked; /* names of PLT stubs, which the converter synthesizes */
};

symdex_status symbol_check_init(struct symbol_verifier *check, const symdex *index);
void symbol_check_deinit(struct symbol_verifier *check);

void symbol_check_variables(struct symbol_verifier *check, struct result_comparator *comparator,
                            const struct reference_unit *unit);

/* Compares the symbol table, and resolves `names` and `variables`. */
void symbol_check_finish(struct symbol_verifier *check, const struct reference_binary *reference);

#endif
