#include "format/index/huffman_writer.h"

#include <stdlib.h>

/* A leaf is its token's count times 256, plus the token. */
static int compare_leaves(const void *a, const void *b)
{
    return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

/* Huffman's tree over sorted leaves, each weighing at least `floor`. Inner nodes come out sorted
 * too, so the two lightest are always at the front of the two lists. Returns the greatest depth. */
static unsigned build_tree(const uint64_t *leaves, size_t count, uint64_t floor, uint8_t *depths)
{
    uint64_t weights[2 * TOKEN_COUNT] = {};
    size_t parents[2 * TOKEN_COUNT] = {};
    for (size_t i = 0; i < count; i++)
        weights[i] = leaves[i] >> 8 > floor ? leaves[i] >> 8 : floor;
    size_t leaf = 0;
    size_t inner = count;
    size_t root = 2 * count - 2;
    for (size_t node = count; node <= root; node++) {
        for (int side = 0; side < 2; side++) {
            bool take_leaf = leaf < count && (inner == node || weights[leaf] <= weights[inner]);
            size_t child = take_leaf ? leaf++ : inner++;
            weights[node] += weights[child];
            parents[child] = node;
        }
    }
    depths[root] = 0;
    for (size_t node = root; node-- > 0;)
        depths[node] = depths[parents[node]] + 1;
    return depths[0];
}

void huffman_encoder_init(const uint64_t counts[TOKEN_COUNT], struct huffman_encoder *encoder,
                          uint8_t stored[CODE_STORED_SIZE])
{
    uint64_t leaves[TOKEN_COUNT] = {};
    size_t count = 0;
    uint64_t total = 0;
    for (unsigned token = 0; token < TOKEN_COUNT; token++) {
        total += counts[token];
        if (counts[token])
            leaves[count++] = counts[token] << 8 | token;
    }
    count += count == 0; /* a code that is never used still needs a token */
    qsort(leaves, count, sizeof *leaves, compare_leaves);

    /* Rare tokens are made to look commoner until the longest word fits. */
    uint8_t depths[2 * TOKEN_COUNT] = {};
    uint64_t floor = total >> (CODE_LENGTH_MAX + 1);
    while (build_tree(leaves, count, floor, depths) > CODE_LENGTH_MAX)
        floor += floor / 8 + 1;

    *encoder = (struct huffman_encoder){};
    memset(stored, 0, CODE_STORED_SIZE);
    for (size_t i = 0; i < count; i++) {
        unsigned token = leaves[i] & 0xff;
        encoder->lengths[token] = depths[i];
        stored[token / 2] |= (uint8_t)((depths[i] + 1) << token % 2 * 4);
    }
    huffman_assign_codewords(stored, encoder->codewords);
}
