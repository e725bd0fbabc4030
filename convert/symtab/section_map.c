#include "convert/symtab/section_map.h"

/* Code may lie in a section that is not marked executable, such as a function in `.data`. But the
 * linker leaves discarded code near 0, where a position-independent file has its tables. */
enum { NEAR_ZERO = 1 << 20 };

static bool may_hold_code(const struct object_section *section, bool follows_code)
{
    return section->executable || section->address >= NEAR_ZERO ||
           (follows_code && section->address);
}

void section_map_build(const struct object_file *binary, bool only_code, interval_map *map)
{
    ranked_interval_vector intervals = {};
    bool follows_code = false;
    for (uint32_t i = 0; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        follows_code |= section->executable;
        if (section->loaded && (!only_code || may_hold_code(section, follows_code)))
            VECTOR_PUSH(&intervals, (struct ranked_interval){
                                        section->address, section->address + section->size, i, i});
    }
    flatten_and_free_intervals(&intervals, map);
}

const struct object_section *section_map_find(const struct object_file *binary,
                                              const interval_map *map, uint64_t address)
{
    const struct interval *interval = interval_map_find(map, address);
    return interval ? &binary->sections[interval->value] : nullptr;
}
