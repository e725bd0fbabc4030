#include "convert/symtab/address_layout.h"

#include <inttypes.h>

/* No 32-bit or canonical 64-bit address is here, and bit 55, which untagging copies, is clear. */
static constexpr uint64_t OVERLAY_AREA_START = UINT64_C(1) << 54;
static constexpr uint64_t OVERLAY_AREA_END = UINT64_C(1) << 55;
enum { OVERLAY_ALIGNMENT = 1 << 16 };

static bool is_code_section(const struct object_section *section)
{
    return section->loaded && section->executable && section->size;
}

static uint64_t hash_section_name(const struct object_section *section, uint64_t seed)
{
    return XXH3_64bits_withSeed(section->name, strnlen(section->name, PATH_MAX), seed);
}

/* The first code section of each name, in the order of `names`. */
static u32_vector index_code_sections(const struct object_file *file, struct intern_table *names)
{
    u32_vector sections = {};
    for (uint32_t i = 0; i < file->section_count; i++)
        if (is_code_section(&file->sections[i]) &&
            intern_table_add_u64(names, hash_section_name(&file->sections[i], 0)) == sections.count)
            VECTOR_PUSH(&sections, i);
    return sections;
}

bool address_layout_find_shift(const struct object_file *binary,
                               const struct object_file *debug_file, struct error *error,
                               uint64_t *shift)
{
    struct intern_table names = {};
    struct intern_table debug_names = {};
    u32_vector sections = index_code_sections(binary, &names);
    u32_vector debug_sections = index_code_sections(debug_file, &debug_names);
    bool is_first = true;
    bool agrees = true;
    *shift = 0;
    for (size_t i = 0; agrees && i < sections.count; i++) {
        const struct object_section *section = &binary->sections[sections.items[i]];
        uint32_t found = intern_table_find_u64(&debug_names, hash_section_name(section, 0));
        if (!found)
            continue;
        const struct object_section *other = &debug_file->sections[debug_sections.items[found - 1]];
        if (is_first)
            *shift = section->address - other->address;
        is_first = false;
        if (section->size != other->size || section->address - other->address != *shift)
            agrees = error_set(error, ERROR_MISMATCH,
                               "%s is from another layout of the code (its %s has %" PRIu64
                               " bytes at %#" PRIx64 ", not %" PRIu64 " at %#" PRIx64 ")",
                               debug_file->path, section->name, other->size, other->address,
                               section->size, section->address);
    }
    intern_table_free(&names);
    intern_table_free(&debug_names);
    VECTOR_FREE(&sections);
    VECTOR_FREE(&debug_sections);
    return agrees;
}

/* Of sections that overlap, the lowest stays, and of those that start together the first. */
static bool move_overlays(struct address_layout *layout, const struct object_file *binary,
                          struct error *error)
{
    pair_vector order = {};
    for (uint32_t i = 0; i < binary->section_count; i++)
        if (is_code_section(&binary->sections[i]))
            VECTOR_PUSH(&order, (struct pair){binary->sections[i].address, i});
    sort_pairs(order.items, order.count);

    ranked_interval_vector shared = {};
    uint64_t occupied_end = 0;
    uint64_t next_address = OVERLAY_AREA_START;
    bool fits = true;
    VECTOR_FOR_EACH (entry, &order) {
        const struct object_section *section = &binary->sections[entry->value];
        uint64_t end = section->address + section->size;
        if (section->address >= occupied_end) {
            occupied_end = end;
            continue;
        }
        fits &= section->size < OVERLAY_AREA_END - next_address &&
                intern_table_add_u64(&layout->overlay_keys,
                                     hash_section_name(section, section->address)) ==
                    layout->overlays.count;
        if (!fits) {
            error_set(error, ERROR_LIMIT,
                      "%s: %s at %#" PRIx64
                      " overlaps a section of its name, or is too large to move",
                      binary->path, section->name, section->address);
            break;
        }
        VECTOR_PUSH(&layout->overlays, (struct overlay){section->address, section->size,
                                                        next_address - section->address});
        VECTOR_PUSH(&shared, (struct ranked_interval){section->address, end, 0, 0});
        next_address = ((next_address + section->size) | (OVERLAY_ALIGNMENT - 1)) + 1;
    }
    flatten_and_free_intervals(&shared, &layout->shared_addresses);
    VECTOR_FREE(&order);
    return fits;
}

bool address_layout_init(struct address_layout *layout, const struct object_file *binary,
                         const struct object_file *debug_file, struct error *error)
{
    *layout = (struct address_layout){};
    return (!debug_file ||
            address_layout_find_shift(binary, debug_file, error, &layout->debug_file_shift)) &&
           move_overlays(layout, binary, error);
}

void address_layout_free(struct address_layout *layout)
{
    VECTOR_FREE(&layout->overlays);
    VECTOR_FREE(&layout->shared_addresses);
    intern_table_free(&layout->overlay_keys);
}

uint64_t address_layout_get_shift(const struct address_layout *layout,
                                  const struct object_section *section, bool in_debug_file)
{
    uint64_t shift = in_debug_file ? layout->debug_file_shift : 0;
    if (!layout->overlays.count)
        return shift;
    uint32_t found = intern_table_find_u64(&layout->overlay_keys,
                                           hash_section_name(section, section->address + shift));
    return shift + (found ? layout->overlays.items[found - 1].shift : 0);
}
