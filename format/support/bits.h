/* Reads bit fields of 0 to 64 bits, least significant bit first. */
#ifndef SYMDEX_FORMAT_SUPPORT_BITS_H
#define SYMDEX_FORMAT_SUPPORT_BITS_H

#include "format/support/cursor.h"

/* The number of valid bits in one 64-bit load, at any bit position. */
enum { BITS_PER_LOAD = 56 };

/* The number of bits that a value needs. */
static inline unsigned get_bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* At least BITS_PER_LOAD bits from a position. Reads 8 bytes. */
ALWAYS_INLINE uint64_t bits_peek(const uint8_t *bytes, uint64_t position)
{
    return load_le64(bytes + position / 8) >> position % 8;
}

/* Reads up to 8 bytes past the field. A `width` over 64 gives an unspecified value. */
ALWAYS_INLINE uint64_t bits_read(const uint8_t *bytes, uint64_t position, unsigned width)
{
    uint64_t low = bits_peek(bytes, position);
    if (LIKELY(width <= BITS_PER_LOAD))
        return low & ~(UINT64_MAX << width);
    uint64_t high = bits_peek(bytes, position + 32) & ~(UINT64_MAX << (width - 32) % 64);
    return (uint32_t)low | high << 32;
}

#endif
