/* Seeded numbers for property tests. */
#ifndef SYMDEX_TESTS_SUPPORT_RANDOM_H
#define SYMDEX_TESTS_SUPPORT_RANDOM_H

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t random_below(unsigned *seed, uint64_t limit)
{
    return (uint64_t)rand_r(seed) % limit;
}

/* A value whose bit width is random, up to `max_width`. */
static inline uint64_t random_bits(unsigned *seed, unsigned max_width)
{
    uint64_t bits =
        (uint64_t)rand_r(seed) << 42 ^ (uint64_t)rand_r(seed) << 21 ^ (uint64_t)rand_r(seed);
    uint64_t width = random_below(seed, max_width + 1);
    return width ? bits >> (64 - width) : 0;
}

#endif
