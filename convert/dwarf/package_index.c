#include "convert/dwarf/package_index.h"

#include <dwarf.h>

enum { ROW_SIZE_MAX = 256 };

static void add_unit(struct package_index *index, uint64_t dwo_id, struct cursor kinds,
                     struct cursor row)
{
    struct package_unit unit = {.dwo_id = dwo_id};
    while (cursor_get_remaining(&kinds)) {
        uint64_t kind = cursor_read_uint(&kinds, 4);
        uint64_t offset = cursor_read_uint(&row, 4);
        if (kind == DW_SECT_INFO)
            unit.info_offset = offset;
        else if (kind == DW_SECT_ABBREV)
            unit.contributions.abbrev = offset;
        else if (kind == DW_SECT_STR_OFFSETS)
            unit.contributions.str_offsets = offset;
        else if (kind == DW_SECT_RNGLISTS && index->is_version_5)
            unit.contributions.rnglists = offset;
    }
    VECTOR_PUSH(&index->units, unit);
}

bool package_index_parse(struct cursor section, struct package_index *index)
{
    struct cursor version = section;
    index->is_version_5 = cursor_read_uint(&version, 2) == 5;
    bool is_known = cursor_read_uint(&section, 4) == 2 || index->is_version_5;
    uint64_t row_size = cursor_read_uint(&section, 4) * 4;
    uint64_t unit_count = cursor_read_uint(&section, 4);
    uint64_t slot_count = cursor_read_uint(&section, 4);
    struct cursor ids = cursor_take(&section, slot_count * 8);
    struct cursor row_indexes = cursor_take(&section, slot_count * 4);
    struct cursor kinds = cursor_take(&section, row_size);
    if (!is_known || section.failed || row_size > ROW_SIZE_MAX ||
        unit_count * row_size > cursor_get_remaining(&section))
        return false;
    while (cursor_get_remaining(&ids)) {
        uint64_t dwo_id = cursor_read_uint(&ids, 8);
        uint64_t row_index = cursor_read_uint(&row_indexes, 4); /* from 1; 0 is an empty slot */
        if (row_index > unit_count)
            return false;
        struct cursor row = section;
        if (row_index && cursor_skip(&row, (row_index - 1) * row_size))
            add_unit(index, dwo_id, kinds, row);
    }
    return true;
}
