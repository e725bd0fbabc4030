/* Radix sorts. The converter sorts millions of things, and qsort would be a third of its time. */
#ifndef SYMDEX_FORMAT_SUPPORT_SORT_H
#define SYMDEX_FORMAT_SUPPORT_SORT_H

#include "format/support/string_view.h"
#include "format/support/vector.h"

struct [[gnu::packed, gnu::aligned(4)]] pair {
    uint64_t key;
    uint32_t value;
};

typedef VECTOR(struct pair) pair_vector;

/* By key. Equal keys keep their order. */
void sort_pairs(struct pair *pairs, size_t count);

/* Orders records of `word_count` words each, first word first. Returns pairs whose values are the
 * records' indexes, to be freed. */
struct pair *sort_records(const uint32_t *records, size_t word_count, size_t count);

/* Orders strings as sort_records orders records, in strcmp's order. */
struct pair *sort_strings(const struct string_view *strings, size_t count);

/* How many of the items, which are sorted by a leading uint64_t, have a key of at most `key`. */
size_t find_upper_bound(const void *items, size_t count, size_t item_size, uint64_t key);

#define VECTOR_UPPER_BOUND(vector, key)                                                            \
    find_upper_bound((vector)->items, (vector)->count, sizeof *(vector)->items, key)

#endif
