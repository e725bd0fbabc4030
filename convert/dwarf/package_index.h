/* `.debug_cu_index`: where each split unit of a DWARF package has its contributions. */
#ifndef SYMDEX_CONVERT_DWARF_PACKAGE_INDEX_H
#define SYMDEX_CONVERT_DWARF_PACKAGE_INDEX_H

#include "convert/dwarf/unit.h"

struct package_unit {
    uint64_t dwo_id;
    uint64_t info_offset; /* only its low 32 bits */
    struct contributions contributions;
};

struct package_index {
    bool is_version_5; /* otherwise GNU's version 2 */
    VECTOR(struct package_unit) units;
};

/* Start from `= {}`. False if the section is malformed. */
bool package_index_parse(struct cursor section, struct package_index *index);

#endif
