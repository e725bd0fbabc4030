/* The binary's byte order and address size, which its debug file must share. */
#ifndef SYMDEX_TOOLS_PRINT_DWARF_TARGET_H
#define SYMDEX_TOOLS_PRINT_DWARF_TARGET_H

#include "tools/print/bytes.h"

enum { EXPORT_DWARF_VERSION = 5, DWARF32_OFFSET_SIZE = 4 };

struct export_target {
    bool big_endian;
    uint8_t address_size; /* 4 or 8 */
};

static inline void target_append_uint(struct export_target target, byte_vector *out, uint64_t value,
                                      size_t size)
{
    bytes_append_uint(out, value, size, target.big_endian);
}

static inline void target_append_offset(struct export_target target, byte_vector *out,
                                        uint64_t offset)
{
    target_append_uint(target, out, offset, DWARF32_OFFSET_SIZE);
}

static inline void target_append_address(struct export_target target, byte_vector *out,
                                         uint64_t address)
{
    if (target.address_size == 8)
        target_append_uint(target, out, address, 8);
    else
        target_append_uint(target, out, address, 4);
}

/* Appends a header's address_size and segment_selector_size. */
static inline void target_append_address_size(struct export_target target, byte_vector *out)
{
    VECTOR_PUSH(out, target.address_size);
    VECTOR_PUSH(out, 0);
}

/* Appends a placeholder for a length. Returns the offset after it, for target_end_length. */
static inline size_t target_begin_length(struct export_target target, byte_vector *out)
{
    target_append_offset(target, out, 0);
    return out->count;
}

static inline void target_end_length(struct export_target target, byte_vector *out, size_t start)
{
    store_uint(out->items + start - DWARF32_OFFSET_SIZE, out->count - start, DWARF32_OFFSET_SIZE,
               target.big_endian);
}

#endif
