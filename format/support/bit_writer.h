/* Writes bit fields of 0 to 64 bits, least significant bit first. */
#ifndef SYMDEX_FORMAT_SUPPORT_BIT_WRITER_H
#define SYMDEX_FORMAT_SUPPORT_BIT_WRITER_H

#include "format/support/bits.h"
#include "format/support/vector.h"

struct bit_writer {
    uint8_t *at;
    uint64_t pending;
    unsigned count; /* of the bits in `pending`: under 8 */
};

/* Returns a writer at the end of `output`, with capacity for `max_size` more bytes. */
static inline struct bit_writer bits_begin(byte_vector *output, size_t max_size)
{
    return (struct bit_writer){.at = VECTOR_RESERVE(output, max_size + 16)};
}

ALWAYS_INLINE void bits_write_short(struct bit_writer *writer, uint64_t value, unsigned width)
{
    writer->pending |= value << writer->count;
    writer->count += width;
    store_le64(writer->at, writer->pending);
    writer->at += writer->count / 8;
    writer->pending >>= writer->count & ~7U;
    writer->count %= 8;
}

/* The value must fit the width. */
ALWAYS_INLINE void bits_write(struct bit_writer *writer, uint64_t value, unsigned width)
{
    if (UNLIKELY(width > BITS_PER_LOAD)) {
        bits_write_short(writer, (uint32_t)value, 32);
        value >>= 32;
        width -= 32;
    }
    bits_write_short(writer, value, width);
}

/* Pads the last byte with zeros and updates `output->count`. */
static inline void bits_end(const struct bit_writer *writer, byte_vector *output)
{
    output->count = (size_t)(writer->at - output->items) + (writer->count > 0);
}

ALWAYS_INLINE void byte_vector_append_ulebs(byte_vector *output, const uint64_t *values,
                                            size_t count)
{
    uint8_t *end = VECTOR_RESERVE(output, count * ULEB_SIZE_MAX);
    for (size_t i = 0; i < count; i++)
        end = store_uleb(end, values[i]);
    output->count = (size_t)(end - output->items);
}

/* Appends the low `size` bytes of `value`, little-endian. */
static inline void byte_vector_append_uint(byte_vector *output, uint64_t value, size_t size)
{
    store_le64(VECTOR_RESERVE(output, sizeof value), value);
    output->count += size;
}

#endif
