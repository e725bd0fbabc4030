/* Integers in a stated byte order, at any alignment. */
#ifndef SYMDEX_FORMAT_SUPPORT_ENDIAN_H
#define SYMDEX_FORMAT_SUPPORT_ENDIAN_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint16_t load_le16(const void *from)
{
    uint16_t value;
    memcpy(&value, from, sizeof value);
    return le16toh(value);
}

static inline uint32_t load_le32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return le32toh(value);
}

static inline uint64_t load_le64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return le64toh(value);
}

static inline void store_le16(void *to, uint16_t value)
{
    value = htole16(value);
    memcpy(to, &value, sizeof value);
}

static inline void store_le32(void *to, uint32_t value)
{
    value = htole32(value);
    memcpy(to, &value, sizeof value);
}

static inline void store_le64(void *to, uint64_t value)
{
    value = htole64(value);
    memcpy(to, &value, sizeof value);
}

/* An integer of 0 to 8 bytes. */
static inline uint64_t load_uint(const void *from, size_t size, bool big_endian)
{
    switch (size) {
    case 2:
        return big_endian ? __builtin_bswap16(load_le16(from)) : load_le16(from);
    case 4:
        return big_endian ? __builtin_bswap32(load_le32(from)) : load_le32(from);
    case 8:
        return big_endian ? __builtin_bswap64(load_le64(from)) : load_le64(from);
    default:
        break;
    }
    const uint8_t *bytes = from;
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

#endif
