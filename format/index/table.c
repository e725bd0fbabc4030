#include "format/index/table.h"

#define MASK(width) ((UINT64_C(1) << (width)) - 1)
#define MASKS(first) MASK(first), MASK((first) + 1), MASK((first) + 2), MASK((first) + 3)

const uint64_t width_masks[BITS_PER_LOAD + 1] = {
    MASKS(0),  MASKS(4),  MASKS(8),  MASKS(12), MASKS(16), MASKS(20), MASKS(24), MASKS(28),
    MASKS(32), MASKS(36), MASKS(40), MASKS(44), MASKS(48), MASKS(52), MASK(56),
};

bool table_read(const struct image *image, const struct part *table, struct schema schema,
                uint64_t record_index, struct record *record)
{
    uint64_t header_offset =
        table->offset + record_index / GROUP_SIZE * get_group_header_size(schema);
    if (record_index >= table->count || !image_verify_window(image, header_offset))
        return false;
    const uint8_t *group_header = image->bytes + header_offset;
    uint64_t width = get_record_width(group_header, schema);
    uint64_t position = (uint64_t)load_le32(group_header) * 8 + record_index % GROUP_SIZE * width;
    if ((position + width + 7) / 8 > table->size ||
        !image_verify_window(image, table->offset + position / 8))
        return false;
    const uint8_t *base = group_header + GROUP_OFFSET_SIZE + schema.columns;
    for (unsigned column = 0; column < schema.columns; column++) {
        unsigned bits = group_header[GROUP_OFFSET_SIZE + column];
        record->at[column] = load_uint(base, schema.base_sizes[column], false) +
                             bits_read(image->bytes + table->offset, position, bits);
        position += bits;
        base += schema.base_sizes[column];
    }
    return true;
}

/* Sets `*count` to the number of groups that start with a key of at most `key`. */
static bool find_group(const struct image *image, const struct part *table, struct schema schema,
                       uint64_t key, uint64_t *count)
{
    const uint64_t header_size = get_group_header_size(schema);
    uint64_t low = 0;
    for (uint64_t high = count_groups(table->count); low < high;) {
        uint64_t middle = (low + high) / 2;
        uint64_t offset = table->offset + middle * header_size + GROUP_OFFSET_SIZE + schema.columns;
        if (!image_is_window_verified(image, offset) && !image_verify_window(image, offset))
            return false;
        bool is_before = load_le64(image->bytes + offset) <= key;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    *count = low;
    return true;
}

bool table_find_upper_bound(const struct image *image, const struct part *table,
                            struct schema schema, uint64_t key, uint64_t *count)
{
    *count = 0;
    uint64_t group_count;
    if (!find_group(image, table, schema, key, &group_count))
        return false;
    if (group_count == 0)
        return true;
    uint64_t first = (group_count - 1) * GROUP_SIZE;
    uint64_t header_offset = table->offset + (group_count - 1) * get_group_header_size(schema);
    if (!image_is_window_verified(image, header_offset) &&
        !image_verify_window(image, header_offset))
        return false;
    const uint8_t *group_header = image->bytes + header_offset;
    uint64_t remaining = table->count - first < GROUP_SIZE ? table->count - first : GROUP_SIZE;
    uint64_t width = get_record_width(group_header, schema);
    uint64_t offset = load_le32(group_header);
    uint64_t size = (remaining * width + 7) / 8;
    if (offset + size > table->size || !image_verify_range(image, table->offset + offset, size))
        return false;
    *count = table_search_group(image, table, schema, group_count - 1, key);
    return true;
}
