/*
 * Identical code folding (ICF) leaves the symbols of all the folded functions at one address. The
 * lines and the inlined calls there come from one of them, and so must the name.
 *
 * Plain aliases (`malloc`, `__libc_malloc`) look the same in the symbol table, and for those LLVM's
 * choice stands. The line tables tell them apart: each folded function leaves a sequence.
 */
#ifndef SYMDEX_CONVERT_MODEL_FOLDED_H
#define SYMDEX_CONVERT_MODEL_FOLDED_H

#include "convert/model/cluster.h"
#include "convert/model/symbol_names.h"

/* Sequences that start at one address, in the order of the input. */
struct sequence_group {
    struct sequence_candidate *first;
    size_t count;
};

/* For a group where no function starts, as `clang -g1` leaves those that inline nothing. Returns
 * the sequence that belongs to the symbol there, which it may change; or nullptr if that cannot be
 * known. */
struct sequence_candidate *cluster_pair_folded_sequence(struct cluster *cluster,
                                                        struct sequence_group group);

/* Whether all the symbols of a group are variants of one name. The windows are memory to reuse. */
bool symbols_are_one_function(const struct symbol_map *map, struct symbol_group group,
                              struct window *first_window, struct window *other_window);

/* The index in `group` of the last symbol that names a function, or else that of the last symbol.
 */
size_t find_naming_symbol(const struct symbol_map *map, struct symbol_group group,
                          struct function_name name, struct window *window);

#endif
