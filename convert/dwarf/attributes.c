#include "convert/dwarf/attributes.h"

#include <dwarf.h>
#include <inttypes.h>

struct cursor peek_table_entry(const struct section_data *section, struct window *window,
                               uint64_t base, uint64_t index, size_t entry_size)
{
    /* Indexes come in no order, so the window takes the table from its base, unless it is huge. */
    enum { TABLE_SIZE_MAX = 512 << 10 };
    uint64_t distance = MIN(index, section->size + 1) * entry_size;
    if (distance > TABLE_SIZE_MAX && base <= section->size)
        return section_data_peek(section, window, base + distance, entry_size);
    struct cursor at = section_data_peek(section, window, base, distance + entry_size);
    cursor_skip(&at, distance);
    return at;
}

/* DWARF 5 puts the table's length and 4 more bytes before its base. GNU's tables have no header. */
static uint64_t count_addresses(const struct dwarf_unit *unit)
{
    if (unit->encoding.version < 5)
        return UINT64_MAX;
    size_t size = unit->encoding.offset_size;
    struct cursor header =
        section_data_peek(&unit->file->main->sections[SECTION_ADDR], &unit->buffers->addresses,
                          unit->bases.addr_base - size - 4, size);
    uint64_t length = cursor_read_uint(&header, size);
    return length < 4 ? 0 : (length - 4) / unit->encoding.address_size;
}

void unit_read_bases(struct dwarf_unit *unit, const struct die *root)
{
    unit->str_offsets_base = die_get_number(root, SLOT_STR_OFFSETS_BASE);
    unit->has_str_offsets_base =
        die_has_attribute(root, SLOT_STR_OFFSETS_BASE) || unit->encoding.version < 5;
    unit->str_offset_size = unit->encoding.offset_size;
    unit->rnglists_base = die_get_number(root, SLOT_RNGLISTS_BASE);
    unit->has_rnglists_base = die_has_attribute(root, SLOT_RNGLISTS_BASE);
    unit->bases.addr_base = die_get_number(root, SLOT_ADDR_BASE);
    unit->bases.address_count = count_addresses(unit);
    unit->bases.low_pc = die_get_address(unit, root, SLOT_LOW_PC);
}

void unit_set_split_bases(struct dwarf_unit *unit, const struct contributions *contributions,
                          const struct address_bases *skeleton_bases)
{
    unit->bases = *skeleton_bases;
    unit->has_str_offsets_base = unit->has_rnglists_base = true;
    unit->str_offset_size = unit->encoding.offset_size;
    unit->str_offsets_base = contributions->str_offsets;
    if (unit->encoding.version >= 5) {
        struct cursor header = section_data_peek(
            &unit->file->sections[SECTION_STR_OFFSETS], &unit->buffers->string_offsets,
            contributions->str_offsets, INITIAL_LENGTH_SIZE_MAX);
        cursor_read_initial_length(&header, &unit->str_offset_size);
        unit->str_offsets_base += 2 * (uint64_t)unit->str_offset_size;
    }
    unit->rnglists_start = contributions->rnglists;
    unit->rnglists_base = contributions->rnglists + (unit->encoding.offset_size == 8 ? 20 : 12);
}

/* ---- Addresses ---- */

uint64_t unit_read_indexed_address(const struct dwarf_unit *unit, const struct die *die,
                                   uint64_t index)
{
    size_t size = unit->encoding.address_size;
    struct cursor at =
        peek_table_entry(&unit->file->main->sections[SECTION_ADDR], &unit->buffers->addresses,
                         unit->bases.addr_base, index, size);
    uint64_t address = cursor_read_uint(&at, size);
    if (!unit->bases.address_count)
        unit_fail(unit, die->start,
                  "address index %" PRIu64
                  " needs DW_AT_addr_base and a table in .debug_addr, which the unit lacks",
                  index);
    else if (at.failed || index >= unit->bases.address_count)
        unit_fail(unit, die->start,
                  "address index %" PRIu64 " is past the end of the unit's table in .debug_addr",
                  index);
    return address;
}

bool form_is_address(unsigned form)
{
    return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4) || form == FORM_LLVM_ADDRX_OFFSET ||
           form == DW_FORM_exprloc;
}

/* An offset from a tombstone could land where live code is. */
static uint64_t add_offset(const struct dwarf_unit *unit, uint64_t base, uint64_t offset)
{
    return unit_address_is_tombstone(unit, base) ? base : base + offset;
}

static uint64_t read_added_constant(struct cursor *at)
{
    uint8_t operation = cursor_read_u8(at);
    if (operation == DW_OP_plus_uconst)
        return cursor_read_uleb(at);
    uint64_t constant = operation == DW_OP_constu    ? cursor_read_uleb(at)
                        : operation == DW_OP_const1u ? cursor_read_uint(at, 1)
                        : operation == DW_OP_const2u ? cursor_read_uint(at, 2)
                        : operation == DW_OP_const4u ? cursor_read_uint(at, 4)
                        : operation == DW_OP_const8u ? cursor_read_uint(at, 8)
                                                     : cursor_fail(at);
    return cursor_read_u8(at) == DW_OP_plus ? constant : cursor_fail(at);
}

bool die_evaluate_address(const struct dwarf_unit *unit, const struct die *die,
                          const struct attribute_value *expression, uint64_t *address)
{
    struct cursor at = cursor_create(expression->bytes, expression->number, unit->dies.big_endian);
    uint8_t operation = cursor_read_u8(&at);
    bool is_indexed = operation == DW_OP_addrx || operation == DW_OP_GNU_addr_index;
    if (!is_indexed && operation != DW_OP_addr)
        return false;
    uint64_t base =
        is_indexed ? cursor_read_uleb(&at) : cursor_read_uint(&at, unit->encoding.address_size);
    uint64_t offset = 0;
    while (cursor_get_remaining(&at))
        offset += read_added_constant(&at);
    if (at.failed)
        return false;
    *address =
        add_offset(unit, is_indexed ? unit_read_indexed_address(unit, die, base) : base, offset);
    return true;
}

static uint64_t read_indirect_address(const struct dwarf_unit *unit, const struct die *die,
                                      const struct attribute_value *value)
{
    uint64_t address = value->number;
    if (value->form == FORM_LLVM_ADDRX_OFFSET)
        return add_offset(unit, unit_read_indexed_address(unit, die, address >> 32),
                          (uint32_t)address);
    if (value->form != DW_FORM_exprloc)
        return unit_read_indexed_address(unit, die, address);
    if (!die_evaluate_address(unit, die, value, &address))
        unit_fail(unit, die->start,
                  "an address is an expression other than an address plus constants");
    return address;
}

uint64_t die_get_address(const struct dwarf_unit *unit, const struct die *die,
                         enum attribute_slot slot)
{
    const struct attribute_value *value = &die->values[slot];
    if (!die_has_attribute(die, slot))
        return 0;
    if (UNLIKELY(value->bytes && value->form != DW_FORM_exprloc))
        return unit_fail(unit, die->start, "an address has the form %#x", value->form);
    if (!form_is_address(value->form))
        return value->number;
    uint64_t address =
        value->form == DW_FORM_addr ? value->number : read_indirect_address(unit, die, value);
    return address & unit->file->main->object->dwarf_address_mask;
}

/* ---- Strings ---- */

static uint64_t read_string_offset(const struct dwarf_unit *unit, const struct die *die,
                                   uint64_t index)
{
    if (!unit->has_str_offsets_base)
        return unit_fail(
            unit, die->start,
            "string index %" PRIu64 " needs DW_AT_str_offsets_base, which the unit lacks", index);
    struct cursor at =
        peek_table_entry(&unit->file->sections[SECTION_STR_OFFSETS], &unit->buffers->string_offsets,
                         unit->str_offsets_base, index, unit->str_offset_size);
    uint64_t offset = cursor_read_uint(&at, unit->str_offset_size);
    return at.failed
               ? unit_fail(unit, die->start,
                           "string index %" PRIu64 " is past the end of .debug_str_offsets", index)
               : offset;
}

/* A `.dwo` is closed long before the string sections are streamed, so its strings are read now. */
static struct dwarf_string read_dwo_string(const struct dwarf_unit *unit, const struct die *die,
                                           uint64_t offset)
{
    const struct section_data *section = &unit->file->sections[SECTION_STR];
    struct cursor at = section_data_peek(section, &unit->buffers->strings, 0, section->size);
    cursor_skip(&at, offset);
    const char *text = cursor_read_string(&at);
    if (at.failed)
        unit_fail(unit, die->start,
                  "the string at offset %#" PRIx64 " runs past the end of .debug_str.dwo", offset);
    return (struct dwarf_string){.location = STRING_INLINE, .text = string_view_create(text)};
}

struct dwarf_string die_get_string(const struct dwarf_unit *unit, const struct die *die,
                                   enum attribute_slot slot)
{
    if (!die_has_attribute(die, slot))
        return (struct dwarf_string){};
    const struct attribute_value *value = &die->values[slot];
    struct dwarf_string string = value_get_string(value);
    if (value->form == DW_FORM_strx || value->form == DW_FORM_GNU_str_index ||
        (value->form >= DW_FORM_strx1 && value->form <= DW_FORM_strx4))
        string = (struct dwarf_string){.location = STRING_IN_STR,
                                       .offset = read_string_offset(unit, die, value->number)};
    if (unit->file->kind == DWARF_FILE_DWO && string.location == STRING_IN_STR)
        string = read_dwo_string(unit, die, string.offset);
    if (string.location == STRING_INLINE)
        unit_charge_work(unit, &unit->work_limits->strings, string.text.size);
    else if (string.location == STRING_ABSENT ||
             (unit->file->kind >= DWARF_FILE_PACKAGE && string.location != STRING_IN_STR))
        unit_fail(unit, die->start, "a string has the form %#x", value->form);
    return unit_has_failed(unit) ? (struct dwarf_string){} : string;
}

/* ---- References ---- */

die_ref die_get_origin(const struct dwarf_unit *unit, const struct die *die)
{
    enum attribute_slot slot =
        die_has_attribute(die, SLOT_ABSTRACT_ORIGIN) ? SLOT_ABSTRACT_ORIGIN : SLOT_SPECIFICATION;
    if (!die_has_attribute(die, slot))
        return 0;
    const struct raw_unit *raw = unit->raw;
    bool is_packaged = unit->file->kind == DWARF_FILE_PACKAGE;
    uint64_t offset = die->values[slot].number;
    switch (die->values[slot].form) {
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
        if (offset >= (uint64_t)(unit->dies.at - raw->bytes) &&
            offset < (uint64_t)(unit->dies.end - raw->bytes))
            return unit_get_die_ref(unit, raw->bytes + offset);
        break;
    case DW_FORM_ref_addr:
        /* A DWARF32 unit past 4 GiB cannot even refer to itself. A packaging tool moves units, and
         * does not update their references. */
        if (offset && offset < raw->section_size &&
            (raw->offset <= UINT32_MAX || raw->offset_size == 8 || is_packaged))
            return die_ref_create(unit->file->reference_space,
                                  offset + (is_packaged ? raw->offset : 0));
        break;
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_GNU_ref_alt:
        return die_ref_create(get_reference_space(DWARF_FILE_SUPPLEMENT), offset);
    case DW_FORM_ref_sig8:
        return 0; /* a type, which adds nothing to a function's declaration */
    default:
        return unit_fail(unit, die->start, "a reference to a DIE has the form %#x",
                         die->values[slot].form);
    }
    return unit_fail(unit, die->start, "a DIE refers to offset 0x%" PRIx64 ", where no DIE can be",
                     offset);
}
