/* Reads bytes in order and remembers its first failure, so a parser reads straight down and checks
 * once a record. A failed cursor stays at its end and gives zeros. */
#ifndef SYMDEX_FORMAT_SUPPORT_CURSOR_H
#define SYMDEX_FORMAT_SUPPORT_CURSOR_H

#include "format/support/endian.h"
#include "format/support/hints.h"

struct cursor {
    const uint8_t *at, *end;
    bool big_endian;
    bool failed;
};

ALWAYS_INLINE struct cursor cursor_create(const void *bytes, size_t size, bool big_endian)
{
    const uint8_t *start = bytes ? bytes : (const uint8_t *)"";
    const uint8_t *end = bytes ? start + size : start;
    return (struct cursor){.at = start, .end = end, .big_endian = big_endian};
}

ALWAYS_INLINE size_t cursor_get_remaining(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

ALWAYS_INLINE uint8_t cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
    return 0;
}

ALWAYS_INLINE bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    if (UNLIKELY(size > cursor_get_remaining(cursor)))
        return cursor_fail(cursor);
    cursor->at += size;
    return true;
}

/* Splits off the next `size` bytes. If they are not there, both cursors fail. */
ALWAYS_INLINE struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    struct cursor taken = *cursor;
    if (!cursor_skip(cursor, size))
        return *cursor;
    taken.end = cursor->at;
    return taken;
}

ALWAYS_INLINE uint8_t cursor_read_u8(struct cursor *cursor)
{
    return LIKELY(cursor->at < cursor->end) ? *cursor->at++ : cursor_fail(cursor);
}

/* An integer of 0 to 8 bytes. */
ALWAYS_INLINE uint64_t cursor_read_uint(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor->at;
    return cursor_skip(cursor, size) ? load_uint(bytes, size, cursor->big_endian) : 0;
}

ALWAYS_INLINE uint64_t cursor_read_leb(struct cursor *cursor, bool is_signed)
{
    uint8_t byte = cursor_read_u8(cursor);
    uint64_t value = byte & 0x7f;
    size_t shift = 7;
    for (; byte & 0x80; shift += 7) {
        byte = cursor_read_u8(cursor);
        if (shift < 64)
            value |= (uint64_t)(byte & 0x7f) << shift;
    }
    if (is_signed && shift < 64)
        value |= -(uint64_t)(byte >> 6) << shift;
    return value;
}

ALWAYS_INLINE uint64_t cursor_read_uleb(struct cursor *cursor)
{
    return cursor_read_leb(cursor, false);
}

/* In two's complement, since callers add it to unsigned numbers. */
ALWAYS_INLINE uint64_t cursor_read_sleb(struct cursor *cursor)
{
    return cursor_read_leb(cursor, true);
}

/* A terminated string. */
ALWAYS_INLINE const char *cursor_read_string(struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    return cursor_skip(cursor, strnlen(text, cursor_get_remaining(cursor)) + 1) ? text : "";
}

enum { ULEB_SIZE_MAX = 10 };

/* Returns the end of what it wrote. */
static inline uint8_t *store_uleb(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

/* Folds a difference so that small ones of either sign stay small: 0, -1, 1, -2 become 0 to 3. */
static inline uint32_t zigzag_encode(uint32_t difference)
{
    return difference << 1 ^ -(difference >> 31);
}

static inline uint32_t zigzag_decode(uint64_t folded)
{
    return (uint32_t)(folded >> 1 ^ -(folded & 1));
}

#endif
