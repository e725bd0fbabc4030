/* The bytes of one unit of `.debug_info` or `.debug_line`. */
#ifndef SYMDEX_CONVERT_SECTION_RAW_UNIT_H
#define SYMDEX_CONVERT_SECTION_RAW_UNIT_H

#include "format/support/cursor.h"

static constexpr uint64_t UNIT_SIZE_MAX = UINT64_C(1) << 31;
static constexpr uint32_t LENGTH_IS_DWARF64 = 0xffffffff;
enum { INITIAL_LENGTH_SIZE_MAX = 12 };

struct raw_unit {
    uint64_t offset;       /* in the section */
    uint64_t section_size; /* decompressed */
    const uint8_t *bytes;  /* from the initial length on */
    struct cursor body;    /* after it */
    uint8_t offset_size;   /* 4, or 8 in DWARF64 */
};

static inline uint64_t cursor_read_initial_length(struct cursor *at, uint8_t *offset_size)
{
    uint64_t length = cursor_read_uint(at, 4);
    *offset_size = length == LENGTH_IS_DWARF64 ? 8 : 4;
    return length == LENGTH_IS_DWARF64 ? cursor_read_uint(at, 8) : length;
}

#endif
