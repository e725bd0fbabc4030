/* Finds rows: by address for a lookup, in order for a walk. */
#include "query/lookup/row.h"

uint64_t query_find_row_packed(struct query *query, uint64_t address, struct coded_row *row)
{
    const symdex *index = query->index;
    index_count_lookups(index, 1);
    uint64_t block_count = query_find_upper_bound(query, PART_BLOCKS, address);
    uint64_t first_address = UINT64_MAX;
    if (block_count > 0) {
        struct record block = QUERY_READ_RECORD(query, PART_BLOCKS, BLOCK, block_count - 1);
        struct row_cursor cursor;
        if (row_cursor_start(index, block_count - 1, &block, address, &cursor, row) &&
            row_cursor_advance(index, address, &cursor, row))
            return row_cursor_get_row_index(index, &cursor);
        query_fail(query, SYMDEX_DAMAGED);
    } else if (index->header.parts[PART_BLOCKS].count > 0) {
        first_address = query_read_record(query, PART_BLOCKS, 0).at[BLOCK_ADDRESS];
        if (first_address <= address)
            query_fail(query, SYMDEX_DAMAGED);
    }
    *row = (struct coded_row){.row_flags = ROW_NO_FUNCTION_RANGE | ROW_NO_LOCATION,
                              .end = first_address};
    return 0;
}

uint64_t query_find_row(struct query *query, uint64_t address, struct coded_row *row)
{
    return find_row(query, address, row);
}

void query_visit_rows(struct query *query, uint64_t first_row, row_visitor *visit, void *context)
{
    const symdex *index = query->index;
    if (query->status == SYMDEX_OK && !rows_visit(&index->image, index->header.parts,
                                                  index->decoders, &first_row, visit, context))
        query_fail(query, SYMDEX_DAMAGED);
}
