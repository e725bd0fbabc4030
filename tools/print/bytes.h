/* The integer encodings of the exported formats. */
#ifndef SYMDEX_TOOLS_PRINT_BYTES_H
#define SYMDEX_TOOLS_PRINT_BYTES_H

#include "format/support/cursor.h"
#include "format/support/vector.h"

#include <endian.h>

/* Stores the low `size` bytes of `value`. `size` is 1 to 8. */
static inline void store_uint(uint8_t *to, uint64_t value, size_t size, bool big_endian)
{
    value = big_endian ? htobe64(value << (64 - 8 * size)) : htole64(value);
    memcpy(to, &value, size);
}

static inline void bytes_append(byte_vector *out, const void *data, size_t size)
{
    VECTOR_APPEND(out, data, size);
}

/* Appends `text` and its terminator. */
static inline void bytes_append_string(byte_vector *out, const char *text)
{
    size_t size = strlen(text) + 1;
    bytes_append(out, text, size);
}

static inline void bytes_append_uint(byte_vector *out, uint64_t value, size_t size, bool big_endian)
{
    store_uint(VECTOR_RESERVE(out, size), value, size, big_endian);
    out->count += size;
}

static inline void bytes_append_uleb(byte_vector *out, uint64_t value)
{
    uint8_t *end = store_uleb(VECTOR_RESERVE(out, ULEB_SIZE_MAX), value);
    out->count = (size_t)(end - out->items);
}

static inline void bytes_append_sleb(byte_vector *out, int64_t value)
{
    uint8_t *next = VECTOR_RESERVE(out, ULEB_SIZE_MAX);
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        *next++ = (uint8_t)(value | 0x80);
    *next++ = (uint8_t)(value & 0x7f);
    out->count = (size_t)(next - out->items);
}

/* Pads with zeros to a multiple of `alignment`. */
static inline void bytes_align(byte_vector *out, size_t alignment)
{
    while (out->count % alignment)
        VECTOR_PUSH(out, 0);
}

#endif
