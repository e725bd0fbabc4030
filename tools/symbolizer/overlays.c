#include "tools/symbolizer/overlays.h"

#include "tools/support/report.h"

#include <inttypes.h>

static int compare_link_addresses(const void *left, const void *right)
{
    const struct code_section *a = left, *b = right;
    return a->link_address != b->link_address ? COMPARE(a->link_address, b->link_address)
                                              : COMPARE(a->address, b->address);
}

static void sort_by_link_address(code_section_array *sections)
{
    if (sections->count > 0)
        qsort(sections->items, sections->count, sizeof *sections->items, compare_link_addresses);
    uint64_t max_link_end = 0;
    for (size_t i = 0; i < sections->count; i++) {
        struct code_section *section = &sections->items[i];
        max_link_end = MAX(max_link_end, section->link_address + section->size);
        section->max_link_end = max_link_end;
    }
}

/* Sections and overlays are both in address order, so the next overlay is the only candidate. */
static symdex_status add_section(struct overlays *overlays, const symdex *index,
                                 const symdex_section *section)
{
    struct code_section entry = {section->name, section->address, section->size, section->address,
                                 0};
    symdex_overlay overlay = {};
    symdex_status status = SYMDEX_OK;
    if (overlays->moved.count < symdex_get_info(index)->overlay_count)
        status = symdex_get_overlay(index, overlays->moved.count, &overlay);
    if (overlay.address == section->address && overlay.size == section->size) {
        entry.link_address = overlay.link_address;
        VECTOR_PUSH(&overlays->moved, entry);
        VECTOR_PUSH(&overlays->moved_links, entry);
    } else {
        VECTOR_PUSH(&overlays->unmoved_links, entry);
    }
    return status;
}

symdex_status overlays_load(struct overlays *overlays, const symdex *index)
{
    const symdex_info *info = symdex_get_info(index);
    for (size_t i = 0; info->overlay_count > 0 && i < info->section_count; i++) {
        symdex_section section;
        symdex_status status = symdex_get_section(index, i, &section);
        if (status == SYMDEX_OK && section.executable && section.size > 0)
            status = add_section(overlays, index, &section);
        if (status != SYMDEX_OK)
            return status;
    }
    sort_by_link_address(&overlays->unmoved_links);
    sort_by_link_address(&overlays->moved_links);
    return overlays->moved.count == info->overlay_count ? SYMDEX_OK : SYMDEX_DAMAGED;
}

void overlays_deinit(struct overlays *overlays)
{
    VECTOR_FREE(&overlays->moved);
    VECTOR_FREE(&overlays->unmoved_links);
    VECTOR_FREE(&overlays->moved_links);
}

static int compare_with_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct code_section *section = item;
    return address < section->address ? -1 : address - section->address >= section->size;
}

static const struct code_section *find_moved_section(const struct overlays *overlays,
                                                     uint64_t address)
{
    if (overlays->moved.count == 0)
        return nullptr;
    return bsearch(&address, overlays->moved.items, overlays->moved.count,
                   sizeof *overlays->moved.items, compare_with_address);
}

uint64_t overlays_get_displacement(const struct overlays *overlays, uint64_t address)
{
    const struct code_section *section = find_moved_section(overlays, address);
    return section ? section->address - section->link_address : 0;
}

/* The first section that contains `link_address`, or nullptr. */
static const struct code_section *find_first_section(const code_section_array *sections,
                                                     uint64_t link_address)
{
    size_t low = 0;
    for (size_t high = sections->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sections->items[middle].max_link_end > link_address)
            high = middle;
        else
            low = middle + 1;
    }
    bool found = low < sections->count && sections->items[low].link_address <= link_address;
    return found ? &sections->items[low] : nullptr;
}

/* The next section after `section` that contains `link_address`, or nullptr. */
static const struct code_section *find_next_section(const code_section_array *sections,
                                                    const struct code_section *section,
                                                    uint64_t link_address)
{
    const struct code_section *end = sections->items + sections->count;
    for (section++; section < end && section->link_address <= link_address; section++)
        if (link_address - section->link_address < section->size)
            return section;
    return nullptr;
}

bool overlays_choose_section(struct overlays *overlays, uint64_t link_address,
                             uint64_t *displacement)
{
    *displacement = 0;
    const struct code_section *other = find_first_section(&overlays->moved_links, link_address);
    if (!other)
        return overlays_get_displacement(overlays, link_address) == 0;
    const struct code_section *chosen = find_first_section(&overlays->unmoved_links, link_address);
    if (!chosen) {
        chosen = other;
        other = overlays->warned ? nullptr
                                 : find_next_section(&overlays->moved_links, chosen, link_address);
    }
    if (other && !atomic_exchange(&overlays->warned, true))
        report_warning(
            "several sections contain 0x%" PRIx64 ", and the result is from %s; to "
            "choose another, give `symdex lookup` a symbol or a section, such as %s+0x%" PRIx64,
            link_address, chosen->name, other->name, link_address - other->link_address);
    *displacement = chosen->address - chosen->link_address;
    return true;
}

const char *overlays_find_section_name(const struct overlays *overlays, uint64_t address)
{
    const struct code_section *section = find_moved_section(overlays, address);
    if (!section && find_first_section(&overlays->moved_links, address))
        section = find_first_section(&overlays->unmoved_links, address);
    return section ? section->name : nullptr;
}
