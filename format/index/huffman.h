/*
 * Canonical Huffman codes for integers. A value under DIRECT_TOKENS is its own token. The token of
 * a larger value holds its bit width and its second-highest bit; the lower bits follow verbatim as
 * extra bits.
 *
 * An index has one static code for each field of its rows. That brings rows close to their entropy,
 * and unlike an adaptive coder it lets a reader start at any block.
 */
#ifndef SYMDEX_FORMAT_INDEX_HUFFMAN_H
#define SYMDEX_FORMAT_INDEX_HUFFMAN_H

#include "format/support/bits.h"

enum {
    DIRECT_BITS = 7,
    DIRECT_TOKENS = 1 << DIRECT_BITS,
    TOKEN_COUNT = DIRECT_TOKENS + 2 * (64 - DIRECT_BITS),
    CODE_LENGTH_MAX = 9,
    CODE_STORED_SIZE = TOKEN_COUNT / 2, /* four bits a token: its length plus one, or 0 */
};

/* The number of extra bits that follow `token`. */
static inline unsigned count_extra_bits(unsigned token)
{
    return token < DIRECT_TOKENS ? 0 : (token - DIRECT_TOKENS) / 2 + DIRECT_BITS - 1;
}

static inline unsigned get_token(uint64_t value)
{
    if (value < DIRECT_TOKENS)
        return (unsigned)value;
    unsigned extra = get_bit_width(value) - 2;
    return DIRECT_TOKENS + 2 * (extra - DIRECT_BITS + 1) + (unsigned)(value >> extra & 1);
}

/* Assigns canonical codewords as DEFLATE does: in order of length, then of token, bit-reversed so
 * that the first bit read is the lowest. Returns false unless the code is complete. */
bool huffman_assign_codewords(const uint8_t stored[CODE_STORED_SIZE],
                              uint16_t codewords[TOKEN_COUNT]);

/* A lookup table, indexed by the next CODE_LENGTH_MAX bits: token << 8, plus the codeword's
 * length. */
struct huffman_decoder {
    uint16_t entries[1 << CODE_LENGTH_MAX];
};

/* Returns false unless the codeword lengths in `stored` form a complete code. */
bool huffman_decoder_init(const uint8_t stored[CODE_STORED_SIZE], struct huffman_decoder *decoder);

struct bit_reader {
    const uint8_t *bytes;
    uint64_t position;
    uint64_t window; /* the bits at `position` */
};

/* The number of codewords that can be decoded between two calls of bit_reader_refill. */
enum { VALUES_PER_REFILL = BITS_PER_LOAD / CODE_LENGTH_MAX };

ALWAYS_INLINE void bit_reader_refill(struct bit_reader *reader)
{
    reader->window = bits_peek(reader->bytes, reader->position);
}

ALWAYS_INLINE unsigned decode_token(const struct huffman_decoder *decoder,
                                    struct bit_reader *reader)
{
    unsigned entry = decoder->entries[reader->window % (1 << CODE_LENGTH_MAX)];
    reader->window >>= entry % 64;
    reader->position += (uint8_t)entry;
    return entry >> 8;
}

ALWAYS_INLINE uint64_t decode_value(const struct huffman_decoder *decoder,
                                    struct bit_reader *reader)
{
    unsigned token = decode_token(decoder, reader);
    if (LIKELY(token < DIRECT_TOKENS))
        return token;
    unsigned extra = count_extra_bits(token);
    uint64_t low = bits_read(reader->bytes, reader->position, extra);
    reader->position += extra;
    bit_reader_refill(reader);
    return (uint64_t)(2 + token % 2) << extra | low;
}

#endif
