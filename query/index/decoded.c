#include "query/index/decoded.h"

#include "format/support/pages.h"

#include <stdlib.h>

static bool index_sorted_part(const struct image *image, const struct part *parts,
                              enum part_kind kind, struct bucket_table *buckets)
{
    return image_verify_range(image, parts[kind].offset, parts[kind].size) &&
           bucket_table_init(image, &parts[kind], part_get_schema(kind), buckets);
}

struct decoded_tables *decoded_tables_create(const struct image *image, const struct part *parts)
{
    struct decoded_tables *tables = parts[PART_BLOCKS].count ? calloc(1, sizeof *tables) : nullptr;
    if (!tables || !index_sorted_part(image, parts, PART_BLOCKS, &tables->block_buckets) ||
        !index_sorted_part(image, parts, PART_SYMBOLS, &tables->symbol_buckets)) {
        decoded_tables_destroy(tables);
        return nullptr;
    }
    uint32_t count = parts[PART_FUNCTION_RANGES].count;
    if (count > 0 && count <= FUNCTION_RANGE_ENTRIES_MAX)
        tables->function_ranges = pages_allocate(count * sizeof *tables->function_ranges);
    tables->function_range_count = tables->function_ranges ? count : 0;
    return tables;
}

void decoded_tables_destroy(struct decoded_tables *tables)
{
    if (!tables)
        return;
    free(tables->block_buckets.groups);
    free(tables->symbol_buckets.groups);
    pages_free(tables->function_ranges,
               tables->function_range_count * sizeof *tables->function_ranges);
    free(tables);
}
