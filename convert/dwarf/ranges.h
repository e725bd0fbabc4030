/* The addresses of a DIE: from DW_AT_low_pc and DW_AT_high_pc, `.debug_ranges` or
 * `.debug_rnglists`. */
#ifndef SYMDEX_CONVERT_DWARF_RANGES_H
#define SYMDEX_CONVERT_DWARF_RANGES_H

#include "convert/dwarf/attributes.h"
#include "format/support/interval_map.h"

/* Appends each range that is not empty and not at a tombstone of all ones, with `value` as both
 * its value and its priority. */
void die_read_ranges(const struct dwarf_unit *unit, const struct die *die, uint32_t value,
                     ranked_interval_vector *ranges);

#endif
