/* Finds the section that occupies an address. */
#ifndef SYMDEX_CONVERT_SYMTAB_SECTION_MAP_H
#define SYMDEX_CONVERT_SYMTAB_SECTION_MAP_H

#include "format/object/object_file.h"
#include "format/support/interval_map.h"

/* Each interval's value is a section's index. */
void section_map_build(const struct object_file *binary, bool only_code, interval_map *map);

/* nullptr if none does. */
const struct object_section *section_map_find(const struct object_file *binary,
                                              const interval_map *map, uint64_t address);

#endif
