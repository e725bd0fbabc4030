/* Finds the row that covers an address. Inlined, so that the decoder's state stays in registers. */
#ifndef SYMDEX_QUERY_LOOKUP_ROW_H
#define SYMDEX_QUERY_LOOKUP_ROW_H

#include "query/lookup/lookup.h"

/* A position in a block of rows. */
struct row_cursor {
    struct bit_reader bits;
    uint64_t block_index;
    uint64_t remaining_rows; /* in the block */
};

/* The index of the last decoded row. */
ALWAYS_INLINE uint64_t row_cursor_get_row_index(const symdex *index,
                                                const struct row_cursor *cursor)
{
    const struct part *rows = &index->header.parts[PART_ROWS];
    return cursor->block_index * rows->parameter + rows_count_in_block(rows, cursor->block_index) -
           cursor->remaining_rows - 1;
}

/* `record_index` may be out of range. */
ALWAYS_INLINE void prefetch_function_range(struct query *query, const struct decoded_tables *tables,
                                           uint64_t record_index)
{
    if (record_index < tables->function_range_count)
        __builtin_prefetch(&tables->function_ranges[record_index]);
    else
        QUERY_PREFETCH(query, PART_FUNCTION_RANGES, FUNCTION_RANGE, record_index);
}

enum { FRACTION_ONE = 256 };

/* Interpolates between the bases of `group` and the next group, at `fraction` / FRACTION_ONE. */
ALWAYS_INLINE uint64_t interpolate_column(const symdex *index, uint64_t group, unsigned column,
                                          uint64_t fraction)
{
    const struct part *blocks = &index->header.parts[PART_BLOCKS];
    uint64_t first = table_get_base(&index->image, blocks, BLOCK_SCHEMA, group, column);
    uint64_t next = table_get_base(&index->image, blocks, BLOCK_SCHEMA, group + 1, column);
    return first + (next - first) * fraction / FRACTION_ONE;
}

/* A lookup is mostly a chain of dependent cache misses. Within a group of blocks, the row offset,
 * function range and inlined call are roughly linear in the address, so they can be prefetched
 * while the group is searched. */
ALWAYS_INLINE void prefetch_from_group(struct query *query, const struct decoded_tables *tables,
                                       uint64_t group, uint64_t address)
{
    enum { CACHE_LINE_SIZE = 64, PREFETCH_LINE_COUNT = 4 };
    const symdex *index = query->index;
    if (UNLIKELY(group + 1 == count_groups(index->header.parts[PART_BLOCKS].count)))
        return;
    uint64_t start = interpolate_column(index, group, BLOCK_ADDRESS, 0);
    uint64_t span = table_get_base(&index->image, &index->header.parts[PART_BLOCKS], BLOCK_SCHEMA,
                                   group + 1, BLOCK_ADDRESS) -
                    start;
    uint64_t fraction = (address - start) * FRACTION_ONE / (span | 1);
    uint64_t offset = index->header.parts[PART_ROWS].offset +
                      interpolate_column(index, group, BLOCK_OFFSET, fraction) -
                      (PREFETCH_LINE_COUNT - 1) * CACHE_LINE_SIZE / 2;
    for (uint64_t line = 0; line < PREFETCH_LINE_COUNT; line++)
        image_prefetch(&index->image, offset + line * CACHE_LINE_SIZE);
    prefetch_function_range(query, tables,
                            interpolate_column(index, group, BLOCK_FUNCTION_RANGES, fraction));
    QUERY_PREFETCH(query, PART_INLINED_CALLS, INLINED_CALL,
                   interpolate_column(index, group, BLOCK_INLINED_CALLS, fraction));
}

static constexpr uint64_t NO_BLOCK = UINT64_MAX;

/* The index of the last block that starts at or before `address`, or NO_BLOCK. */
ALWAYS_INLINE uint64_t find_block(struct query *query, const struct decoded_tables *tables,
                                  uint64_t address)
{
    const struct image *image = &query->index->image;
    const struct part *blocks = &query->index->header.parts[PART_BLOCKS];
    uint64_t group =
        bucket_table_find_group(&tables->block_buckets, image, blocks, BLOCK_SCHEMA, address);
    table_prefetch_group(image, blocks, BLOCK_SCHEMA, group);
    prefetch_from_group(query, tables, group, address);
    return table_search_group(image, blocks, BLOCK_SCHEMA, group, address) - 1;
}

/* Most rows are in their block's first function range and near its first inlined call, so those can
 * be prefetched while the block is decoded. */
ALWAYS_INLINE void prefetch_from_block(struct query *query, const struct decoded_tables *tables,
                                       const struct record *block)
{
    const symdex *index = query->index;
    QUERY_PREFETCH(query, PART_INLINED_CALLS, INLINED_CALL, block->at[BLOCK_INLINED_CALLS]);
    uint64_t record_index = block->at[BLOCK_FUNCTION_RANGES] - 1;
    if (record_index < tables->function_range_count) {
        const struct function_range_entry *entry = &tables->function_ranges[record_index];
        if (atomic_load_explicit(&entry->tag, memory_order_acquire) >= ENTRY_READY) {
            __builtin_prefetch(entry->value.name);
            return;
        }
    }
    struct record range;
    if (table_read_fast(&index->image, &index->header.parts[PART_FUNCTION_RANGES],
                        FUNCTION_RANGE_SCHEMA, record_index, &range)) {
        QUERY_PREFETCH(query, PART_SYMBOLS, SYMBOL, range.at[FUNCTION_RANGE_SYMBOL] - 1);
        QUERY_PREFETCH(query, PART_FUNCTIONS, FUNCTION, range.at[FUNCTION_RANGE_FUNCTION]);
    }
}

/* Positions `cursor` before the first row of a block. Returns false if the block starts after
 * `address`, or is damaged. */
ALWAYS_INLINE bool row_cursor_start(const symdex *index, uint64_t block_index,
                                    const struct record *block, uint64_t address,
                                    struct row_cursor *cursor, struct coded_row *row)
{
    const struct part *rows = &index->header.parts[PART_ROWS];
    cursor->block_index = block_index;
    cursor->remaining_rows = rows_count_in_block(rows, block_index);
    return block->at[BLOCK_ADDRESS] <= address &&
           rows_start_block(&index->image, rows, block, &cursor->bits, row);
}

/* Decodes rows until one ends after `address`. Returns false if the block has none. */
ALWAYS_INLINE bool row_cursor_advance(const symdex *index, uint64_t address,
                                      struct row_cursor *cursor, struct coded_row *row)
{
    do {
        if (UNLIKELY(
                cursor->remaining_rows-- == 0 ||
                !row_read(index->decoders, &index->header.parts[PART_ROWS], &cursor->bits, row)))
            return false;
    } while (row->end <= address);
    return true;
}

/* query_find_row without the decoded tables. It also handles every failure with them. */
uint64_t query_find_row_packed(struct query *query, uint64_t address, struct coded_row *row);

/* The body of query_find_row. */
ALWAYS_INLINE uint64_t find_row(struct query *query, uint64_t address, struct coded_row *row)
{
    const symdex *index = query->index;
    const struct decoded_tables *tables = index_get_decoded_tables(index);
    uint64_t block_index = LIKELY(tables) ? find_block(query, tables, address) : NO_BLOCK;
    if (LIKELY(block_index != NO_BLOCK)) {
        struct record block = QUERY_READ_RECORD(query, PART_BLOCKS, BLOCK, block_index);
        prefetch_from_block(query, tables, &block);
        struct row_cursor cursor;
        if (LIKELY(row_cursor_start(index, block_index, &block, address, &cursor, row) &&
                   row_cursor_advance(index, address, &cursor, row)))
            return row_cursor_get_row_index(index, &cursor);
    }
    struct coded_row found; /* so that `row` does not escape */
    uint64_t row_index = query_find_row_packed(query, address, &found);
    *row = found;
    return row_index;
}

#endif
