#include "tools/print/dwarf/die.h"

#include "format/support/dwarf_constants.h"

/* No indexed forms (strx, addrx, rnglistx): valgrind 3.19 does not read them. */
static const struct {
    uint16_t name;
    uint8_t form;
} attribute_specs[ATTRIBUTE_COUNT] = {
    [ATTRIBUTE_NAME] = {DW_AT_name, DW_FORM_strp},
    [ATTRIBUTE_INLINE_NAME] = {DW_AT_name, DW_FORM_string},
    [ATTRIBUTE_UNIT_NAME] = {DW_AT_name, DW_FORM_line_strp},
    [ATTRIBUTE_COMP_DIR] = {DW_AT_comp_dir, DW_FORM_line_strp},
    [ATTRIBUTE_LANGUAGE] = {DW_AT_language, DW_FORM_data1},
    [ATTRIBUTE_STMT_LIST] = {DW_AT_stmt_list, DW_FORM_sec_offset},
    [ATTRIBUTE_LINKAGE_NAME] = {DW_AT_linkage_name, DW_FORM_strp},
    [ATTRIBUTE_ABSTRACT_ORIGIN] = {DW_AT_abstract_origin, DW_FORM_ref4},
    [ATTRIBUTE_DECL_FILE] = {DW_AT_decl_file, DW_FORM_udata},
    [ATTRIBUTE_DECL_LINE] = {DW_AT_decl_line, DW_FORM_udata},
    [ATTRIBUTE_INLINE] = {DW_AT_inline, DW_FORM_data1},
    [ATTRIBUTE_EXTERNAL] = {DW_AT_external, DW_FORM_flag_present},
    [ATTRIBUTE_LOCATION] = {DW_AT_location, DW_FORM_exprloc},
    [ATTRIBUTE_LOW_PC] = {DW_AT_low_pc, DW_FORM_addr},
    [ATTRIBUTE_HIGH_PC] = {DW_AT_high_pc, DW_FORM_udata},
    [ATTRIBUTE_UNIT_HIGH_PC] = {DW_AT_high_pc, DW_FORM_addr},
    [ATTRIBUTE_RANGES] = {DW_AT_ranges, DW_FORM_sec_offset},
    [ATTRIBUTE_CALL_FILE] = {DW_AT_call_file, DW_FORM_udata},
    [ATTRIBUTE_CALL_LINE] = {DW_AT_call_line, DW_FORM_udata},
    [ATTRIBUTE_CALL_COLUMN] = {DW_AT_call_column, DW_FORM_udata},
    [ATTRIBUTE_DISCRIMINATOR] = {AT_GNU_DISCRIMINATOR, DW_FORM_udata},
};

static uint32_t intern_abbrev(struct abbrev_writer *abbrevs, const struct exported_die *die)
{
    uint32_t known_count = abbrevs->codes.count;
    uint64_t key =
        (uint64_t)die->attribute_mask << 16 | (uint64_t)die->tag << 8 | die->has_children;
    uint32_t code = intern_table_add_u64(&abbrevs->codes, key) + 1;
    if (code <= known_count)
        return code;
    byte_vector *out = &abbrevs->section;
    bytes_append_uleb(out, code);
    bytes_append_uleb(out, die->tag);
    VECTOR_PUSH(out, die->has_children ? DW_CHILDREN_yes : DW_CHILDREN_no);
    for (uint32_t mask = die->attribute_mask; mask; mask &= mask - 1) {
        bytes_append_uleb(out, attribute_specs[__builtin_ctz(mask)].name);
        bytes_append_uleb(out, attribute_specs[__builtin_ctz(mask)].form);
    }
    bytes_append(out, "\0", 2);
    return code;
}

void die_append(const struct exported_die *die, struct export_target target,
                struct abbrev_writer *abbrevs, byte_vector *out)
{
    bytes_append_uleb(out, intern_abbrev(abbrevs, die));
    for (uint32_t mask = die->attribute_mask; mask; mask &= mask - 1) {
        uint64_t value = die->values[__builtin_ctz(mask)];
        switch (attribute_specs[__builtin_ctz(mask)].form) {
        case DW_FORM_udata:
            bytes_append_uleb(out, value);
            break;
        case DW_FORM_data1:
            VECTOR_PUSH(out, (uint8_t)value);
            break;
        case DW_FORM_exprloc:
            bytes_append_uleb(out, 1U + target.address_size);
            VECTOR_PUSH(out, DW_OP_addr);
            [[fallthrough]];
        case DW_FORM_addr:
            target_append_address(target, out, value);
            break;
        case DW_FORM_string:
            bytes_append_string(out, die->inline_name);
            break;
        case DW_FORM_flag_present:
            break;
        default:
            target_append_offset(target, out, value);
        }
    }
}
