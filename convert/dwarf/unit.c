#include "convert/dwarf/unit.h"

#include "format/object/section_error.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct unit_work_limits unit_work_limits_create(const struct dwarf_file *file, uint64_t info_size,
                                                struct error *error)
{
    const struct section_data *sections = file->sections;
    const char *path = file->object->path;
    uint64_t lists_size =
        sections[SECTION_RNGLISTS].size + file->main->sections[SECTION_RANGES].size;
    return (struct unit_work_limits){
        /* dwz leaves many tiny units that share a few large tables. */
        .abbrevs = {.subject = "abbreviation tables",
                    .path = path,
                    .error = error,
                    .base_mib = 128,
                    .factor = 64,
                    .input_size = info_size + sections[SECTION_ABBREV].size},
        .range_lists = {.subject = "range lists",
                        .path = path,
                        .error = error,
                        .base_mib = 16,
                        .factor = 8,
                        .input_size = info_size + lists_size},
        .strings =
            work_limit_create("strings", path, info_size + sections[SECTION_STR].size, error),
    };
}

void unit_buffers_free(struct unit_buffers *buffers)
{
    abbrev_table_free(&buffers->abbrev_table);
    VECTOR_FREE(&buffers->addresses.bytes);
    VECTOR_FREE(&buffers->string_offsets.bytes);
    VECTOR_FREE(&buffers->strings.bytes);
    VECTOR_FREE(&buffers->range_header.bytes);
    VECTOR_FREE(&buffers->range_offsets.bytes);
    VECTOR_FREE(&buffers->ranges.bytes);
    VECTOR_FREE(&buffers->rnglists.bytes);
}

bool unit_fail(const struct dwarf_unit *unit, const uint8_t *where, const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return section_error_set(unit->parse_error, unit->file->object, unit->section_name,
                             unit->raw->offset + (uint64_t)(where - unit->raw->bytes), "%s",
                             message);
}

/* DWARF 5 swapped the last two fields, and put a unit type before them. */
bool unit_read_header(struct dwarf_unit *unit)
{
    struct cursor at = unit->raw->body;
    struct encoding *encoding = &unit->encoding;
    encoding->offset_size = unit->raw->offset_size;
    encoding->version = (uint16_t)cursor_read_uint(&at, 2);
    if (encoding->version >= 5) {
        unit->type = cursor_read_u8(&at);
        encoding->address_size = cursor_read_u8(&at);
        unit->abbrev_offset = cursor_read_uint(&at, encoding->offset_size);
    } else {
        unit->type = DW_UT_compile;
        unit->abbrev_offset = cursor_read_uint(&at, encoding->offset_size);
        encoding->address_size = cursor_read_u8(&at);
    }
    if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
        unit->dwo_id = cursor_read_uint(&at, 8);
    unit->dies = at;

    const uint8_t *start = unit->raw->bytes;
    if (encoding->version < 2 || encoding->version > 5)
        return unit_fail(unit, start, "a unit has DWARF version %u; symdex reads 2 to 5",
                         encoding->version);
    if (at.failed)
        return unit_fail(unit, start, "a unit's header is truncated");
    if (unit->type < DW_UT_compile || unit->type > DW_UT_split_type)
        return unit_fail(unit, start, "a unit has the unknown type %#x", unit->type);
    if (encoding->address_size != 2 && encoding->address_size != 4 && encoding->address_size != 8)
        return unit_fail(unit, start, "a unit has addresses of %u bytes", encoding->address_size);
    return unit->type != DW_UT_type && unit->type != DW_UT_split_type &&
           cursor_get_remaining(&at) && *at.at;
}

bool unit_read_root(struct dwarf_unit *unit, uint64_t abbrev_base, bool is_root_only,
                    struct die *root, struct cursor *children)
{
    struct abbrev_table *table = &unit->buffers->abbrev_table;
    struct cursor code = *children = unit->dies;
    abbrev_table_compile(table, unit->file, abbrev_base + unit->abbrev_offset, unit->encoding,
                         is_root_only ? cursor_read_uleb(&code) : 0, unit->parse_error);
    unit_charge_work(unit, &unit->work_limits->abbrevs, table->read_size);
    if (unit_has_failed(unit) || !die_read(unit, children, root))
        return false;
    if (die_has_attribute(root, SLOT_DWO_ID))
        unit->dwo_id = die_get_number(root, SLOT_DWO_ID);
    return true;
}

bool die_fail(const struct dwarf_unit *unit, const uint8_t *start, const struct abbrev *abbrev)
{
    if (!abbrev) {
        struct cursor at = {.at = start, .end = unit->dies.end};
        return unit_fail(unit, start, "a DIE has the unknown abbreviation code %" PRIu64,
                         cursor_read_uleb(&at));
    }
    for (size_t i = 0; i < abbrev->attribute_count; i++) {
        const struct attribute *attribute =
            &unit->buffers->abbrev_table.attributes.items[abbrev->first_attribute + i];
        if (attribute->layout == LAYOUT_UNKNOWN)
            return unit_fail(unit, start, "a DIE has an attribute of the unknown form %#" PRIx32,
                             attribute->form);
    }
    return unit_fail(unit, start, "a DIE is malformed, or runs past the end of its unit");
}

const uint8_t *die_read_values(const struct dwarf_unit *unit, const uint8_t *values,
                               struct die *die)
{
    struct cursor at = {values, unit->dies.end, unit->dies.big_endian, false};
    const struct attribute *attributes = unit->buffers->abbrev_table.attributes.items;
    size_t end = (size_t)die->abbrev->first_attribute + die->abbrev->attribute_count;
    for (size_t i = die->abbrev->first_attribute; i < end; i++) {
        const struct attribute *attribute = &attributes[i];
        struct attribute_value *value = &die->values[attribute->slot];
        value->form = (uint16_t)attribute->form;
        value_read(&at, attribute->layout, unit->encoding, value);
        value->number += attribute->implicit_value;
    }
    return at.failed ? nullptr : at.at;
}

bool die_read(const struct dwarf_unit *unit, struct cursor *at, struct die *die)
{
    die->start = at->at;
    die->abbrev = abbrev_table_find(&unit->buffers->abbrev_table, cursor_read_uleb(at));
    const uint8_t *end = die->abbrev && !at->failed ? die_read_values(unit, at->at, die) : nullptr;
    if (!end)
        return die_fail(unit, die->start, die->abbrev);
    at->at = end;
    return true;
}
