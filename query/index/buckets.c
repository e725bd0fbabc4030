#include "query/index/buckets.h"

#include <stdlib.h>

enum { OUTLIER_FRACTION = 16, BUCKETS_PER_GROUP_MAX = 2 };

/* A few groups may lie far from the rest, as a kernel's per-CPU section does. So the range is that
 * of the middle groups, extended by at most a quarter at each end. */
static struct bucket_table choose_range(const struct image *image, const struct part *table,
                                        struct schema schema)
{
    uint64_t last_group = count_groups(table->count) - 1;
    uint64_t outlier_count = last_group / OUTLIER_FRACTION;
    uint64_t low = table_get_base(image, table, schema, outlier_count, 0);
    uint64_t high = table_get_base(image, table, schema, last_group - outlier_count, 0);
    uint64_t margin = (high - low) / 4;
    uint64_t below = low - table_get_base(image, table, schema, 0, 0);
    uint64_t above = table_get_base(image, table, schema, last_group, 0) - high;
    low -= below < margin ? below : margin;
    high += above < margin ? above : margin;
    unsigned shift = get_bit_width((high - low) / ((last_group + 1) * BUCKETS_PER_GROUP_MAX));
    return (struct bucket_table){.start = low, .last = ((high - low) >> shift) + 2, .shift = shift};
}

bool bucket_table_init(const struct image *image, const struct part *table, struct schema schema,
                       struct bucket_table *buckets)
{
    *buckets = table->count ? choose_range(image, table, schema) : (struct bucket_table){};
    uint32_t *groups = buckets->groups = calloc(buckets->last + 2, sizeof *groups);
    if (!groups)
        return false;
    uint64_t previous_address = 0;
    for (uint32_t group = 0; group < count_groups(table->count); group++) {
        uint64_t address = table_get_base(image, table, schema, group, 0);
        if (address < previous_address)
            return false;
        previous_address = address;
        bucket_table_get_bucket(buckets, address)[1] = group;
    }
    for (uint64_t i = 1; i < buckets->last + 2; i++)
        groups[i] = groups[i] ? groups[i] : groups[i - 1];
    return true;
}
