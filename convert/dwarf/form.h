/* Attribute values. A form's layout is all that it takes to read a value or to skip it. */
#ifndef SYMDEX_CONVERT_DWARF_FORM_H
#define SYMDEX_CONVERT_DWARF_FORM_H

#include "format/support/cursor.h"
#include "format/support/string_view.h"

#include <dwarf.h>

enum { FORM_LLVM_ADDRX_OFFSET = 0x2001 }; /* dwarf.h lacks it */

struct encoding {
    uint16_t version;
    uint8_t address_size, offset_size;
};

/* A layout of at most LAYOUT_FIXED_MAX is that many bytes. */
enum {
    LAYOUT_FIXED_MAX = 16,
    LAYOUT_ULEB,
    LAYOUT_SLEB,
    LAYOUT_ADDRX_OFFSET, /* read as the index times 2^32, plus the offset */
    LAYOUT_STRING,
    LAYOUT_BLOCK,
    LAYOUT_BLOCK1,
    LAYOUT_BLOCK2,
    LAYOUT_BLOCK4,
    LAYOUT_INDIRECT,
    LAYOUT_UNKNOWN,
};

unsigned form_get_layout(uint64_t form, struct encoding encoding);

struct attribute_value {
    uint64_t number;      /* for a block or a string, its size */
    const uint8_t *bytes; /* of a block or a string; else nullptr */
    uint16_t form;
};

enum string_location {
    STRING_ABSENT,
    STRING_INLINE,
    STRING_IN_STR,
    STRING_IN_LINE_STR,
    STRING_IN_SUPPLEMENT
};

struct dwarf_string {
    enum string_location location;
    uint64_t offset;         /* in its section */
    struct string_view text; /* if it is inline */
};

/* The string of a value that is one, or an offset of one. STRING_ABSENT for any other form. */
struct dwarf_string value_get_string(const struct attribute_value *value);

/* Reads a value of any layout but LAYOUT_INDIRECT. Leaves `form` alone. */
ALWAYS_INLINE void value_read_direct(struct cursor *at, unsigned layout,
                                     struct attribute_value *value)
{
    value->bytes = nullptr;
    if (layout <= 8) {
        value->number = cursor_read_uint(at, layout);
        return;
    }
    switch (layout) {
    case LAYOUT_ULEB:
        value->number = cursor_read_uleb(at);
        return;
    case LAYOUT_SLEB:
        value->number = cursor_read_sleb(at);
        return;
    case LAYOUT_ADDRX_OFFSET:
        value->number = cursor_read_uleb(at);
        value->number = (value->number < UINT32_MAX ? value->number : UINT32_MAX) << 32;
        value->number |= cursor_read_uint(at, 4);
        return;
    case LAYOUT_STRING:
        value->bytes = at->at;
        cursor_read_string(at);
        value->number = at->failed ? 0 : (uint64_t)(at->at - value->bytes - 1);
        return;
    case LAYOUT_BLOCK:
        value->number = cursor_read_uleb(at);
        break;
    case LAYOUT_BLOCK1:
    case LAYOUT_BLOCK2:
    case LAYOUT_BLOCK4:
        value->number = cursor_read_uint(at, (size_t)1 << (layout - LAYOUT_BLOCK1));
        break;
    default:
        value->number = layout <= LAYOUT_FIXED_MAX ? (uint64_t)layout : UINT64_MAX;
        break;
    }
    value->bytes = at->at;
    if (!cursor_skip(at, value->number))
        value->number = 0;
}

/* Returns the cursor after the value, so that the caller's can stay in registers. */
struct cursor value_read_indirect(struct cursor at, struct encoding encoding,
                                  struct attribute_value *value);

/* Sets `form` only if that is indirect. */
ALWAYS_INLINE void value_read(struct cursor *at, unsigned layout, struct encoding encoding,
                              struct attribute_value *value)
{
    if (UNLIKELY(layout == LAYOUT_INDIRECT))
        *at = value_read_indirect(*at, encoding, value);
    else
        value_read_direct(at, layout, value);
}

#endif
