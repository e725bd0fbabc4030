/*
 * Tables: records of integers with random access, in frame-of-reference encoding.
 *
 * Records come in groups. A group header gives each column a base (its minimum) and a bit width,
 * and a record holds each value minus the base. Sorted or clustered columns cost a few bits.
 *
 *     each group's header:  u32 offset of its records, u8 width per column, base per column
 *     then the records of each group, bit-packed
 *
 * The readers are inlined with a constant schema, so unused columns are optimized out.
 */
#ifndef SYMDEX_FORMAT_INDEX_TABLE_H
#define SYMDEX_FORMAT_INDEX_TABLE_H

#include "format/index/image.h"
#include "format/index/layout.h"
#include "format/support/bits.h"

enum { GROUP_SIZE = 64, GROUP_OFFSET_SIZE = 4 };

struct record {
    uint64_t at[COLUMNS_MAX];
};

#define FOR_EACH_COLUMN(column, schema)                                                            \
    _Pragma("GCC unroll 8") for (unsigned(column) = 0; (column) < (schema).columns; (column)++)

ALWAYS_INLINE uint64_t get_group_header_size(struct schema schema)
{
    uint64_t size = GROUP_OFFSET_SIZE + schema.columns;
    FOR_EACH_COLUMN(column, schema)
    size += schema.base_sizes[column];
    return size;
}

static inline uint64_t count_groups(uint64_t records)
{
    return (records + GROUP_SIZE - 1) / GROUP_SIZE;
}

/* Whether `table` is large enough for its group headers. The readers rely on that. */
static inline bool table_validate_size(const struct part *table, struct schema schema)
{
    return !schema.columns ||
           count_groups(table->count) * get_group_header_size(schema) <= table->size;
}

ALWAYS_INLINE uint64_t get_record_width(const uint8_t *group_header, struct schema schema)
{
    uint64_t width = 0;
    FOR_EACH_COLUMN(column, schema)
    width += group_header[GROUP_OFFSET_SIZE + column];
    return width;
}

/* Returns false if `record_index` is out of range, or the record fails its checksum. */
bool table_read(const struct image *image, const struct part *table, struct schema schema,
                uint64_t record_index, struct record *record);

/* For each width, a mask of that many low bits. */
[[gnu::visibility("hidden")]] /* so that no access goes through the GOT */
extern const uint64_t width_masks[BITS_PER_LOAD + 1];

/* The fast path of table_read: the chunks are already verified, and one load covers several
 * columns. If it returns false, call table_read. */
ALWAYS_INLINE bool table_read_fast(const struct image *image, const struct part *table,
                                   struct schema schema, uint64_t record_index,
                                   struct record *record)
{
    uint64_t header_offset =
        table->offset + record_index / GROUP_SIZE * get_group_header_size(schema);
    if (UNLIKELY(record_index >= table->count || !image_is_window_verified(image, header_offset)))
        return false;
    const uint8_t *group_header = image->bytes + header_offset;
    const unsigned per_load = schema.columns > 5 ? 2 : 4;
    uint8_t widths[COLUMNS_MAX];
    uint64_t width = 0;
    uint64_t load = 0;
    FOR_EACH_COLUMN(column, schema)
    {
        widths[column] = group_header[GROUP_OFFSET_SIZE + column];
        width += widths[column];
        load = (column % per_load ? load : 0) + widths[column];
        if (((column + 1) % per_load == 0 || column + 1 == schema.columns) &&
            UNLIKELY(load > BITS_PER_LOAD))
            return false;
    }
    uint64_t position = (uint64_t)load_le32(group_header) * 8 + record_index % GROUP_SIZE * width;
    if (UNLIKELY((position + width + 7) / 8 > table->size ||
                 !image_is_window_verified(image, table->offset + position / 8)))
        return false;
    const uint8_t *base = group_header + GROUP_OFFSET_SIZE + schema.columns;
    uint64_t window = 0;
    FOR_EACH_COLUMN(column, schema)
    {
        if (column % per_load == 0)
            window = bits_peek(image->bytes + table->offset, position);
        position += widths[column];
        record->at[column] = load_uint(base, schema.base_sizes[column], false) +
                             (window & width_masks[widths[column]]);
        window >>= widths[column];
        base += schema.base_sizes[column];
    }
    return true;
}

/* table_read, with its fast path inlined. */
ALWAYS_INLINE bool table_read_inline(const struct image *image, const struct part *table,
                                     struct schema schema, uint64_t record_index,
                                     struct record *record)
{
    return table_read_fast(image, table, schema, record_index, record) ||
           table_read(image, table, schema, record_index, record);
}

/* Prefetches a record. `record_index` may be out of range. */
ALWAYS_INLINE void table_prefetch(const struct image *image, const struct part *table,
                                  struct schema schema, uint64_t record_index)
{
    if (UNLIKELY(record_index >= table->count))
        return;
    const uint8_t *group_header =
        image->bytes + table->offset + record_index / GROUP_SIZE * get_group_header_size(schema);
    image_prefetch(image,
                   table->offset + load_le32(group_header) +
                       record_index % GROUP_SIZE * get_record_width(group_header, schema) / 8);
}

/* The base of `target_column` in `group`, which must exist. Verifies no checksum. */
ALWAYS_INLINE uint64_t table_get_base(const struct image *image, const struct part *table,
                                      struct schema schema, uint64_t group, unsigned target_column)
{
    const uint8_t *base = image->bytes + table->offset + group * get_group_header_size(schema) +
                          GROUP_OFFSET_SIZE + schema.columns;
    FOR_EACH_COLUMN(column, schema)
    base += column < target_column ? schema.base_sizes[column] : 0;
    return load_uint(base, schema.base_sizes[target_column], false);
}

/* Counts the records, each of `width` bits, whose first field is at most `key`. Record 0 is one. */
ALWAYS_INLINE uint64_t group_find_upper_bound(const uint8_t *records, uint64_t count,
                                              uint64_t width, unsigned key_width, uint64_t key)
{
    uint64_t position = 0;
    uint64_t found = 0;
#pragma GCC unroll 6
    for (unsigned steps = get_bit_width(count - 1); steps > 0; steps--, count -= count / 2) {
        uint64_t step = count / 2 * width;
        uint64_t taken = -(uint64_t)(bits_read(records, position + step, key_width) <= key);
        position += step & taken;
        found += count / 2 & taken;
    }
    return found + 1;
}

/* Each step of table_search_group depends on the previous load. This overlaps their cache misses.
 */
ALWAYS_INLINE void table_prefetch_group(const struct image *image, const struct part *table,
                                        struct schema schema, uint64_t group)
{
    const uint8_t *group_header =
        image->bytes + table->offset + group * get_group_header_size(schema);
    uint64_t offset = table->offset + load_le32(group_header);
    uint64_t eighth_size = get_record_width(group_header, schema) * (GROUP_SIZE / 8 / 8);
    for (unsigned eighth = 1; eighth < 8; eighth++)
        image_prefetch(image, offset + eighth_size * eighth);
}

/* How many records have a key of at most `key`, given the last `group` that starts at or before it,
 * or else group 0. The group must be verified. Returns 0 if its records exceed the table. */
ALWAYS_INLINE uint64_t table_search_group(const struct image *image, const struct part *table,
                                          struct schema schema, uint64_t group, uint64_t key)
{
    const uint8_t *bytes = image->bytes + table->offset;
    const uint8_t *group_header = bytes + group * get_group_header_size(schema);
    uint64_t first_record = group * GROUP_SIZE;
    uint64_t remaining =
        table->count - first_record < GROUP_SIZE ? table->count - first_record : GROUP_SIZE;
    uint64_t width = get_record_width(group_header, schema);
    uint64_t size = (remaining * width + 7) / 8;
    uint64_t offset = load_le32(group_header);
    uint64_t base = table_get_base(image, table, schema, group, 0);
    if (UNLIKELY(offset + size > table->size || key < base))
        return 0;
    const uint8_t *records = bytes + offset;
    const unsigned key_width = group_header[GROUP_OFFSET_SIZE];
    /* With a constant count the search unrolls. */
    if (LIKELY(remaining == GROUP_SIZE && key_width <= BITS_PER_LOAD))
        return first_record +
               group_find_upper_bound(records, GROUP_SIZE, width, key_width, key - base);
    return first_record + group_find_upper_bound(records, remaining, width, key_width, key - base);
}

/* Sets `*count` to the number of records whose first column is at most `key`, in a table sorted by
 * a first column with an 8-byte base. Returns false if a chunk that it reads is damaged. */
bool table_find_upper_bound(const struct image *image, const struct part *table,
                            struct schema schema, uint64_t key, uint64_t *count);

#endif
