/* Which units cover which addresses, from the root DIE of each. It lets a partial conversion read
 * only a few units of an uncompressed `.debug_info`. `.debug_aranges` cannot serve: it often covers
 * only some units. */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_UNIT_MAP_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_UNIT_MAP_H

#include "convert/support/conversion.h"
#include "format/support/interval_map.h"

/* Start from `= {}`. Its scope frees it. */
struct unit_map {
    u64_vector offsets; /* of each unit in `.debug_info`; an index here is the unit's rank */
    ranked_interval_vector
        ranges;                /* in the order of the units; each value is an index in `offsets` */
    u32_vector unmapped_units; /* that may have code, but do not say where */
    bool has_line_coverage;
    interval_map line_coverage; /* the addresses that any line sequence covers */
};

/* The units that a partial conversion reads. */
struct unit_selection {
    const struct unit_map *map;
    u64_vector offsets; /* rising */
};

/* Whether every DWARF section can be read at any offset, and no other file shares the units. */
bool unit_map_is_possible(const struct object_file *file);

/* False if the DWARF is malformed or split, or too many units do not say where their code is. */
bool unit_map_build(struct unit_map *map, const struct object_file *file, struct error *error);

/* Whether some line sequence covers `address`, perhaps outside its unit's ranges. The first call
 * runs every line program. */
bool unit_map_has_line(struct unit_map *map, const struct object_file *file, uint64_t address,
                       struct conversion *conversion);

#endif
