#include "format/index/huffman.h"

static int get_stored_length(const uint8_t *stored, unsigned token)
{
    return (stored[token / 2] >> token % 2 * 4 & 0xf) - 1;
}

static uint16_t reverse_bits(unsigned codeword, int length)
{
    unsigned result = 0;
    for (int i = 0; i < length; i++)
        result = result << 1 | (codeword >> i & 1);
    return (uint16_t)result;
}

bool huffman_assign_codewords(const uint8_t stored[CODE_STORED_SIZE],
                              uint16_t codewords[TOKEN_COUNT])
{
    unsigned counts[16] = {};
    for (unsigned token = 0; token < TOKEN_COUNT; token++) {
        int length = get_stored_length(stored, token);
        if (length > CODE_LENGTH_MAX)
            return false;
        if (length >= 0)
            counts[length]++;
    }
    unsigned next[CODE_LENGTH_MAX + 1];
    unsigned codeword = 0;
    for (int length = 0; length <= CODE_LENGTH_MAX; length++) {
        next[length] = codeword * 2;
        codeword = next[length] + counts[length];
    }
    for (unsigned token = 0; token < TOKEN_COUNT; token++) {
        int length = get_stored_length(stored, token);
        codewords[token] = length < 0 ? 0 : reverse_bits(next[length]++, length);
    }
    return codeword == 1 << CODE_LENGTH_MAX;
}

bool huffman_decoder_init(const uint8_t stored[CODE_STORED_SIZE], struct huffman_decoder *decoder)
{
    uint16_t codewords[TOKEN_COUNT];
    if (!huffman_assign_codewords(stored, codewords))
        return false;
    for (unsigned token = 0; token < TOKEN_COUNT; token++) {
        int length = get_stored_length(stored, token);
        for (unsigned i = codewords[token]; length >= 0 && i < 1 << CODE_LENGTH_MAX;
             i += 1U << length)
            decoder->entries[i] = (uint16_t)(token << 8 | (unsigned)length);
    }
    return true;
}
