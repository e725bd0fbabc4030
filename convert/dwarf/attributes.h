/* What attribute values mean: addresses, strings and references, through the unit's bases. Each
 * function gives 0 for an absent attribute, and sets the unit's parse error for a malformed one. */
#ifndef SYMDEX_CONVERT_DWARF_ATTRIBUTES_H
#define SYMDEX_CONVERT_DWARF_ATTRIBUTES_H

#include "convert/dwarf/unit.h"

/* Takes the bases from the root DIE of a unit that is not split. */
void unit_read_bases(struct dwarf_unit *unit, const struct die *root);

/* A split unit has no attributes for its bases: its tables start after their headers. */
void unit_set_split_bases(struct dwarf_unit *unit, const struct contributions *contributions,
                          const struct address_bases *skeleton_bases);

static inline uint64_t get_max_address(size_t address_size)
{
    return address_size < 8 ? (UINT64_C(1) << 8 * address_size) - 1 : UINT64_MAX;
}

/* Linkers put discarded code at -1, or at -2 where -1 has a meaning. */
static inline bool address_is_high_tombstone(uint64_t address, size_t address_size)
{
    return address >= get_max_address(address_size) - 1;
}

/* Also 0 or 1, where the file has no code there. */
static inline bool unit_address_is_tombstone(const struct dwarf_unit *unit, uint64_t address)
{
    return address < unit->file->main->tombstone_end ||
           address_is_high_tombstone(address, unit->encoding.address_size);
}

bool form_is_address(unsigned form);

/* An entry of `.debug_addr`. `die` is for messages. */
uint64_t unit_read_indexed_address(const struct dwarf_unit *unit, const struct die *die,
                                   uint64_t index);

uint64_t die_get_address(const struct dwarf_unit *unit, const struct die *die,
                         enum attribute_slot slot);

/* Evaluates an expression that is an address, perhaps plus constants. False for any other. */
bool die_evaluate_address(const struct dwarf_unit *unit, const struct die *die,
                          const struct attribute_value *expression, uint64_t *address);

/* An inline string lasts until the next one of its unit is read. */
struct dwarf_string die_get_string(const struct dwarf_unit *unit, const struct die *die,
                                   enum attribute_slot slot);

/* The DIE that continues a declaration: DW_AT_abstract_origin, or else DW_AT_specification. */
die_ref die_get_origin(const struct dwarf_unit *unit, const struct die *die);

/* A cursor at entry `index` of a table at `base` of a section. It has failed if that is past the
 * section's end. */
struct cursor peek_table_entry(const struct section_data *section, struct window *window,
                               uint64_t base, uint64_t index, size_t entry_size);

#endif
