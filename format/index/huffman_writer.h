/* Builds length-limited canonical Huffman codes. */
#ifndef SYMDEX_FORMAT_INDEX_HUFFMAN_WRITER_H
#define SYMDEX_FORMAT_INDEX_HUFFMAN_WRITER_H

#include "format/index/huffman.h"

struct huffman_encoder {
    uint16_t codewords[TOKEN_COUNT];
    uint8_t lengths[TOKEN_COUNT];
};

/* Fits a code to how often each token occurs. */
void huffman_encoder_init(const uint64_t counts[TOKEN_COUNT], struct huffman_encoder *encoder,
                          uint8_t stored[CODE_STORED_SIZE]);

#endif
