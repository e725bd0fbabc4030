#include "convert/dwarf/ranges.h"

#include <dwarf.h>
#include <inttypes.h>

/* Of a function and its inlined calls together. */
enum { RANGE_COUNT_MAX = 1 << 22 };
enum { ENTRY_SIZE_MAX = 64 };

struct range_list {
    const struct dwarf_unit *unit;
    const struct die *die;
    uint32_t value;
    ranked_interval_vector *ranges;
    uint64_t base;
    bool base_is_tombstone;
};

static void add_range(const struct range_list *list, uint64_t start, uint64_t end)
{
    if (start < end && !address_is_high_tombstone(start, list->unit->encoding.address_size) &&
        list->ranges->count <= RANGE_COUNT_MAX)
        VECTOR_PUSH(list->ranges, (struct ranked_interval){start, end, list->value, list->value});
}

/* An offset from a tombstone could land where live code is. A unit's base of 0 is no tombstone: it
 * says that the offsets are addresses. */
static void add_offset_pair(const struct range_list *list, uint64_t start, uint64_t end)
{
    if (!list->base_is_tombstone &&
        !address_is_high_tombstone(list->base, list->unit->encoding.address_size))
        add_range(list, list->base + start, list->base + end);
}

/* An entry of `.debug_ranges`. False at the end of the list. */
ALWAYS_INLINE bool read_ranges_entry(struct range_list *list, struct cursor *at)
{
    size_t size = list->unit->encoding.address_size;
    uint64_t start = cursor_read_uint(at, size);
    uint64_t end = cursor_read_uint(at, size);
    if (start == get_max_address(size))
        list->base = end;
    else
        add_offset_pair(list, start, end);
    return start || end;
}

static uint64_t read_address(const struct range_list *list, struct cursor *at, bool is_indexed)
{
    if (is_indexed)
        return unit_read_indexed_address(list->unit, list->die, cursor_read_uleb(at));
    return cursor_read_uint(at, list->unit->encoding.address_size);
}

/* An entry of `.debug_rnglists`. False at the end of the list. */
ALWAYS_INLINE bool read_rnglists_entry(struct range_list *list, struct cursor *at)
{
    uint8_t kind = cursor_read_u8(at);
    if (kind == DW_RLE_end_of_list)
        return false;
    bool is_indexed = kind < DW_RLE_offset_pair;
    uint64_t first =
        kind == DW_RLE_offset_pair ? cursor_read_uleb(at) : read_address(list, at, is_indexed);
    switch (kind) {
    case DW_RLE_base_addressx:
    case DW_RLE_base_address:
        list->base = first;
        list->base_is_tombstone = is_indexed && unit_address_is_tombstone(list->unit, first);
        return true;
    case DW_RLE_startx_endx:
    case DW_RLE_start_end:
        add_range(list, first, read_address(list, at, is_indexed));
        return true;
    case DW_RLE_startx_length:
    case DW_RLE_start_length:
        add_range(list, first, first + cursor_read_uleb(at));
        return true;
    case DW_RLE_offset_pair:
        add_offset_pair(list, first, cursor_read_uleb(at));
        return true;
    default:
        return cursor_fail(at);
    }
}

/* False if the list at `base + offset` is malformed. */
static bool read_list(struct range_list *list, uint64_t base, uint64_t offset)
{
    const struct dwarf_unit *unit = list->unit;
    bool is_version_5 = unit->encoding.version >= 5;
    const struct section_data *section = is_version_5 ? &unit->file->sections[SECTION_RNGLISTS]
                                                      : &unit->file->main->sections[SECTION_RANGES];
    if (base > section->size || offset > section->size)
        return false;
    struct window *window = is_version_5 ? &unit->buffers->rnglists : &unit->buffers->ranges;
    uint64_t position = base + offset;
    struct cursor at;
    for (bool has_more = true; has_more;) {
        at = section_data_peek(section, window, position, ENTRY_SIZE_MAX);
        const uint8_t *start = at.at;
        do
            has_more =
                (is_version_5 ? read_rnglists_entry(list, &at) : read_ranges_entry(list, &at)) &&
                !at.failed;
        while (has_more && cursor_get_remaining(&at) >= ENTRY_SIZE_MAX);
        position += (uint64_t)(at.at - start);
    }
    unit_charge_work(unit, &unit->work_limits->range_lists, position - base - offset);
    return !at.failed;
}

static bool read_indexed_list(struct range_list *list, uint64_t index)
{
    const struct dwarf_unit *unit = list->unit;
    if (!unit->has_rnglists_base)
        return unit_fail(
            unit, list->die->start,
            "range list index %" PRIu64 " needs DW_AT_rnglists_base, which the unit lacks", index);
    const struct section_data *section = &unit->file->sections[SECTION_RNGLISTS];
    struct window *window = &unit->buffers->range_offsets;
    size_t size = unit->encoding.offset_size;
    struct cursor header =
        section_data_peek(section, &unit->buffers->range_header, unit->rnglists_base - 4, 4);
    if (index >= cursor_read_uint(&header, 4)) /* offset_entry_count */
        return false;
    struct cursor entry = peek_table_entry(section, window, unit->rnglists_base, index, size);
    uint64_t offset = cursor_read_uint(&entry, size);
    return !entry.failed && read_list(list, unit->rnglists_base, offset);
}

void die_read_ranges(const struct dwarf_unit *unit, const struct die *die, uint32_t value,
                     ranked_interval_vector *ranges)
{
    struct range_list list = {unit, die, value, ranges, unit->bases.low_pc, false};
    if (die_has_attribute(die, SLOT_LOW_PC) && die_has_attribute(die, SLOT_HIGH_PC)) {
        uint64_t low = die_get_address(unit, die, SLOT_LOW_PC);
        uint64_t high = die_get_address(unit, die, SLOT_HIGH_PC);
        add_range(&list, low, form_is_address(die->values[SLOT_HIGH_PC].form) ? high : low + high);
    } else if (die_has_attribute(die, SLOT_RANGES)) {
        const struct attribute_value *attribute = &die->values[SLOT_RANGES];
        bool is_version_5 = unit->encoding.version >= 5;
        bool is_valid =
            is_version_5 && attribute->form == DW_FORM_rnglistx
                ? read_indexed_list(&list, attribute->number)
                : read_list(&list, is_version_5 ? unit->rnglists_start : unit->bases.ranges_base,
                            attribute->number);
        if (!is_valid)
            unit_fail(unit, die->start, "range list %#" PRIx64 " of %s is malformed or absent",
                      attribute->number, is_version_5 ? ".debug_rnglists" : ".debug_ranges");
    }
    if (ranges->count > RANGE_COUNT_MAX)
        unit_fail(unit, die->start, "a function is over the limit of %d address ranges",
                  RANGE_COUNT_MAX);
}
