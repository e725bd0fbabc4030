#include "convert/dwarf/form.h"

unsigned form_get_layout(uint64_t form, struct encoding encoding)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return encoding.address_size;
    case DW_FORM_ref_addr:
        return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return encoding.offset_size;
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return LAYOUT_ULEB;
    case FORM_LLVM_ADDRX_OFFSET:
        return LAYOUT_ADDRX_OFFSET;
    case DW_FORM_sdata:
        return LAYOUT_SLEB;
    case DW_FORM_string:
        return LAYOUT_STRING;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return LAYOUT_BLOCK;
    case DW_FORM_block1:
        return LAYOUT_BLOCK1;
    case DW_FORM_block2:
        return LAYOUT_BLOCK2;
    case DW_FORM_block4:
        return LAYOUT_BLOCK4;
    case DW_FORM_indirect:
        return LAYOUT_INDIRECT;
    default:
        return LAYOUT_UNKNOWN;
    }
}

struct cursor value_read_indirect(struct cursor at, struct encoding encoding,
                                  struct attribute_value *value)
{
    uint64_t form = DW_FORM_indirect;
    while (form == DW_FORM_indirect)
        form = cursor_read_uleb(&at);
    value->form = (uint16_t)form;
    value_read_direct(&at, form_get_layout(form, encoding), value);
    return at;
}

struct dwarf_string value_get_string(const struct attribute_value *value)
{
    switch (value->form) {
    case DW_FORM_string:
        return (struct dwarf_string){.location = STRING_INLINE,
                                     .text = {(const char *)value->bytes, value->number}};
    case DW_FORM_strp:
        return (struct dwarf_string){.location = STRING_IN_STR, .offset = value->number};
    case DW_FORM_line_strp:
        return (struct dwarf_string){.location = STRING_IN_LINE_STR, .offset = value->number};
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return (struct dwarf_string){.location = STRING_IN_SUPPLEMENT, .offset = value->number};
    default:
        return (struct dwarf_string){};
    }
}
