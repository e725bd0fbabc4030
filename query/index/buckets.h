/* A bucket table narrows the search for an address, in a table sorted by it, to one or two groups.
 * Buckets split the address range evenly, so finding one takes a subtraction and a shift. There is
 * about one for each group: a table that leaves the cache costs more than the steps it saves. */
#ifndef SYMDEX_QUERY_INDEX_BUCKETS_H
#define SYMDEX_QUERY_INDEX_BUCKETS_H

#include "format/index/table.h"

/* Bucket 0 has the addresses under `start`, and bucket `last` those past the other buckets. */
struct bucket_table {
    uint64_t start, last;
    unsigned shift;
    uint32_t *groups; /* for each bucket and one more: the last group that starts before it, or 0 */
};

/* `table` must be verified. Returns false if allocation fails or its groups are out of order. The
 * caller frees `buckets->groups` either way. */
bool bucket_table_init(const struct image *image, const struct part *table, struct schema schema,
                       struct bucket_table *buckets);

ALWAYS_INLINE uint32_t *bucket_table_get_bucket(const struct bucket_table *buckets,
                                                uint64_t address)
{
    uint64_t position = (address - buckets->start) >> buckets->shift;
    position = position < buckets->last ? position + 1 : buckets->last;
    return &buckets->groups[address < buckets->start ? 0 : position];
}

/* The last group of `table` that starts at or before `address`, or else 0. It must have a record.
 */
ALWAYS_INLINE uint64_t bucket_table_find_group(const struct bucket_table *buckets,
                                               const struct image *image, const struct part *table,
                                               struct schema schema, uint64_t address)
{
    const uint32_t *bucket = bucket_table_get_bucket(buckets, address);
    uint64_t group = bucket[0];
    uint64_t count = bucket[1] - group + 1;
    do {
        group += count / 2 &
                 -(uint64_t)(table_get_base(image, table, schema, group + count / 2, 0) <= address);
        count -= count / 2;
    } while (UNLIKELY(count > 1));
    return group;
}

#endif
