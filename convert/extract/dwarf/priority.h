/* How DWARF's order settles conflicts: the first unit wins. A unit's rank is its offset in
 * `.debug_info`, with flags above it that put it after all others. */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_PRIORITY_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_PRIORITY_H

#include "convert/dwarf/dwarf_file.h"

/* A skeleton's copy of the inlined calls is partial, so its split unit wins. */
static constexpr uint64_t RANK_OF_SKELETON = UINT64_C(1) << DIE_OFFSET_BITS;
/* A unit without DW_AT_comp_dir says less about its line table. */
static constexpr uint64_t RANK_WITHOUT_DIRECTORY = UINT64_C(2) << DIE_OFFSET_BITS;

enum { DIE_ORDER_BITS = 22, DIE_ORDER_MAX = (1 << DIE_ORDER_BITS) - 1 };

/* Within a unit the last DIE wins, as a nested function must. */
static inline uint64_t get_function_priority(uint64_t unit_rank, uint64_t function_index)
{
    return ~unit_rank << DIE_ORDER_BITS | MIN(function_index, DIE_ORDER_MAX);
}

static inline uint64_t get_unit_offset(uint64_t function_priority)
{
    return die_ref_get_offset(~function_priority >> DIE_ORDER_BITS);
}

/* Within a unit the first variable wins. */
static inline uint64_t get_variable_rank(uint64_t unit_rank, uint64_t variable_index)
{
    return unit_rank << DIE_ORDER_BITS | MIN(variable_index, DIE_ORDER_MAX);
}

#endif
