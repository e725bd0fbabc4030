/* symdex_lookup, and the steps of building frames that are not inlined. */
#include "query/lookup/frames.h"

#include "query/lookup/row.h"

void query_clear_declarations(struct query *query, symdex_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        frames[i].start_file = query_get_path(query, 0);
        frames[i].start_line = 0;
    }
}

size_t query_read_frame_without_function(struct query *query, struct coded_row row,
                                         uint64_t address, symdex_frame *frames, size_t capacity,
                                         uint64_t *valid_until)
{
    bool is_located = !(row.row_flags & ROW_NO_LOCATION);
    uint64_t link =
        query->flags & SYMDEX_SHORT_NAMES ? 0 : query_find_symbol(query, address, valid_until);
    if (!link && !is_located)
        return 0;
    if (!capacity)
        return 1;
    const struct resolved_declaration unknown = {query_get_path(query, 0), 0};
    *frames = (symdex_frame){.start_file = unknown.file};
    set_row_location(query, &row, (struct resolved_declaration[]){unknown, unknown}, frames);
    struct record symbol = {};
    if (link) {
        symbol = QUERY_READ_RECORD(query, PART_SYMBOLS, SYMBOL, link - 1);
        if (!is_located && !symbol.at[SYMBOL_LINE])
            frames->file = query_get_path(query, symbol.at[SYMBOL_FILE]);
        frames->start_address = symbol.at[SYMBOL_ADDRESS];
        frames->flags |= SYMDEX_FRAME_SYMBOL | SYMDEX_FRAME_HAS_START;
    }
    frames->name = query_get_name(query, symbol.at[SYMBOL_NAME]);
    return 1;
}

ALWAYS_INLINE size_t read_frames(struct query *query, const struct coded_row *row, uint64_t address,
                                 symdex_frame *frames, size_t capacity, uint64_t *valid_until)
{
    if (UNLIKELY(!row_get_function_range(row)))
        return query_read_frame_without_function(query, *row, address, frames, capacity,
                                                 valid_until);
    struct resolved_declaration line_bases[LINE_BASE_OTHER];
    return read_function_frames(query, row, frames, capacity, line_bases);
}

size_t query_read_frames(struct query *query, const struct coded_row *row, uint64_t address,
                         symdex_frame *frames, size_t capacity, uint64_t *valid_until)
{
    return read_frames(query, row, address, frames, capacity, valid_until);
}

void frame_cache_update(struct query *query, const struct coded_row *row, uint64_t address,
                        struct frame_cache *frame_cache, uint64_t *valid_until)
{
    update_frames(query, row, address, frame_cache, valid_until);
}

uint64_t symdex_get_call_address(const symdex *index, uint64_t return_address)
{
    return index ? get_target_address(index, return_address, SYMDEX_RETURN_ADDRESS) : UINT64_MAX;
}

symdex_status symdex_lookup(const symdex *index, uint64_t address, unsigned flags,
                            symdex_frame *frames, size_t capacity, size_t *count)
{
    if (!count)
        return SYMDEX_BAD_ARGUMENT;
    *count = 0;
    if (!index || (capacity && !frames) || !validate_flags(flags, LOOKUP_FLAGS))
        return SYMDEX_BAD_ARGUMENT;
    address = get_target_address(index, address, flags);
    if (address == UINT64_MAX)
        return SYMDEX_OK; /* every range ends before it */
    struct query query = {.index = index, .flags = flags};
    struct coded_row row = {};
    find_row(&query, address, &row);
    uint64_t valid_until = UINT64_MAX;
    size_t depth = read_frames(&query, &row, address, frames, capacity, &valid_until);
    if (needs_line_estimate(&query, &row) && capacity && depth)
        query_estimate_line(&query, row, address, frames);
    if (query.status == SYMDEX_OK)
        *count = depth;
    return query.status;
}
