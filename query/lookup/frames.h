/* Builds the frames of a row: the innermost inlined call, its parents, then the function. Inlined
 * into single lookups, batches and walks. */
#ifndef SYMDEX_QUERY_LOOKUP_FRAMES_H
#define SYMDEX_QUERY_LOOKUP_FRAMES_H

#include "query/lookup/lookup.h"

/* Returns the cached entry, or else `scratch` after filling it. `tables` may be nullptr. */
ALWAYS_INLINE const struct resolved_function_range *
get_function_range(struct query *query, const struct decoded_tables *tables, uint64_t record_index,
                   struct resolved_function_range *scratch)
{
    if (LIKELY(tables && record_index < tables->function_range_count)) {
        const struct function_range_entry *entry = &tables->function_ranges[record_index];
        if (LIKELY(atomic_load_explicit(&entry->tag, memory_order_acquire) ==
                   query_get_entry_tag(query)))
            return &entry->value;
    }
    query_resolve_function_range(query, record_index, scratch);
    return scratch;
}

ALWAYS_INLINE const char *get_function_name(struct query *query, const struct record *function)
{
    if (UNLIKELY(query->flags & SYMDEX_SHORT_NAMES) && function->at[FUNCTION_SHORT_NAME])
        return query_get_name(query, function->at[FUNCTION_SHORT_NAME] - 1);
    return query_get_name(query, function->at[FUNCTION_NAME]);
}

/* `line_bases` has the declarations of the innermost and the outermost function. */
ALWAYS_INLINE void set_row_location(struct query *query, const struct coded_row *row,
                                    const struct resolved_declaration line_bases[LINE_BASE_OTHER],
                                    symdex_frame *frame)
{
    if (UNLIKELY(row->row_flags & ROW_NO_LOCATION)) {
        frame->file = query_get_path(query, 0);
        frame->line = frame->column = frame->discriminator = 0;
        frame->flags &= ~SYMDEX_FRAME_LOCATED;
        return;
    }
    struct resolved_declaration base =
        row->line_base_kind == LINE_BASE_OTHER
            ? (struct resolved_declaration){query_get_path(query, row->state.other_file), 0}
            : line_bases[row->line_base_kind];
    const line_offsets lines = row->state.lines; /* a copy, so that `row` can stay in registers */
    frame->file = base.file;
    frame->line =
        (base.line + lines[row->line_base_kind]) & make_mask(!(row->row_flags & ROW_LINE_ZERO));
    frame->column = row->column;
    frame->discriminator = row->discriminator;
    frame->flags |= SYMDEX_FRAME_LOCATED;
}

/* An inlined frame needs an inlined call, its call site, the callee and its name: a chain of
 * dependent loads, each a likely cache miss. So all frames are filled one table at a time, and
 * their misses overlap. Between the passes, reserved[PENDING_RECORD] of a frame is the index of the
 * record to read next; the last pass zeroes it. */
enum { PENDING_RECORD = 0 };

/* Returns the inline depth of the call at `link`, which may exceed `capacity`. */
ALWAYS_INLINE size_t read_inlined_calls(struct query *query, uint64_t link, uint64_t base,
                                        symdex_frame *frames, size_t capacity)
{
    size_t depth = 0;
    for (; link; depth++) {
        struct record call = QUERY_READ_RECORD(query, PART_INLINED_CALLS, INLINED_CALL, link - 1);
        if (LIKELY(depth < capacity)) {
            uint64_t site = call.at[INLINED_CALL_SITE];
            bool has_start = call.at[INLINED_CALL_START];
            symdex_frame *frame = &frames[depth];
            frame->start_address = (base + call.at[INLINED_CALL_START] - 1) & -(uint64_t)has_start;
            frame->flags = SYMDEX_FRAME_FUNCTION | SYMDEX_FRAME_INLINED |
                           (SYMDEX_FRAME_HAS_START & make_mask(has_start));
            frame->instance = (uint32_t)link;
            frame->reserved[PENDING_RECORD] = site;
            QUERY_PREFETCH(query, PART_CALL_SITES, CALL_SITE, site);
        }
        uint64_t parent_distance = call.at[INLINED_CALL_PARENT];
        if (UNLIKELY(parent_distance >= link))
            query_fail(query, SYMDEX_DAMAGED);
        link = parent_distance && parent_distance < link ? link - parent_distance : 0;
    }
    return depth;
}

ALWAYS_INLINE void set_function(symdex_frame *frame, const char *name,
                                struct resolved_declaration declaration)
{
    __builtin_prefetch(name); /* the caller is about to read it */
    frame->name = name;
    frame->start_file = declaration.file;
    frame->start_line = declaration.line;
    memset(frame->reserved, 0, sizeof frame->reserved);
}

/* A call site gives one frame its function, and the next frame its location. */
ALWAYS_INLINE void read_call_sites(struct query *query, symdex_frame *frames, size_t count,
                                   size_t capacity)
{
    for (size_t i = 0; i < count; i++) {
        struct record site = QUERY_READ_RECORD(query, PART_CALL_SITES, CALL_SITE,
                                               frames[i].reserved[PENDING_RECORD]);
        frames[i].reserved[PENDING_RECORD] = site.at[CALL_SITE_FUNCTION];
        QUERY_PREFETCH(query, PART_FUNCTIONS, FUNCTION, site.at[CALL_SITE_FUNCTION]);
        if (LIKELY(i + 1 < capacity)) {
            symdex_frame *caller = &frames[i + 1];
            caller->file = query_get_path(query, site.at[CALL_SITE_FILE]);
            caller->line = (uint32_t)site.at[CALL_SITE_LINE];
            caller->column = (uint32_t)site.at[CALL_SITE_COLUMN];
            caller->discriminator = (uint32_t)site.at[CALL_SITE_DISCRIMINATOR];
            caller->flags |=
                site.at[CALL_SITE_FILE] | site.at[CALL_SITE_LINE] ? SYMDEX_FRAME_LOCATED : 0;
        }
    }
}

ALWAYS_INLINE void read_callees(struct query *query, symdex_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct record callee =
            QUERY_READ_RECORD(query, PART_FUNCTIONS, FUNCTION, frames[i].reserved[PENDING_RECORD]);
        set_function(&frames[i], get_function_name(query, &callee),
                     (struct resolved_declaration){query_get_path(query, callee.at[FUNCTION_FILE]),
                                                   (uint32_t)callee.at[FUNCTION_LINE]});
    }
}

/* A reduced index keeps declarations only as line bases. */
void query_clear_declarations(struct query *query, symdex_frame *frames, size_t count);

/* Writes the frames of a row that has a function range, and returns the depth. If that fits
 * `capacity`, `line_bases` is as set_row_location takes it. */
ALWAYS_INLINE size_t read_function_frames(struct query *query, const struct coded_row *row,
                                          symdex_frame *frames, size_t capacity,
                                          struct resolved_declaration line_bases[LINE_BASE_OTHER])
{
    const struct decoded_tables *tables = index_get_decoded_tables(query->index);
    struct resolved_function_range scratch;
    const struct resolved_function_range *range =
        get_function_range(query, tables, row->state.function_range_count - 1, &scratch);
    size_t depth =
        read_inlined_calls(query, row->state.inlined_call, range->base, frames, capacity);
    if (UNLIKELY(!capacity))
        return depth + 1;
    if (LIKELY(depth < capacity)) {
        symdex_frame *outermost = &frames[depth];
        set_function(outermost, range->name,
                     (struct resolved_declaration){range->file, range->line});
        outermost->start_address = range->start_address;
        outermost->flags = range->frame_flags;
        outermost->instance = row->state.function_range_count;
    }
    if (depth) {
        read_call_sites(query, frames, depth < capacity ? depth : capacity, capacity);
        read_callees(query, frames, depth < capacity ? depth : capacity);
    }
    line_bases[LINE_BASE_INNER] =
        (struct resolved_declaration){frames->start_file, frames->start_line};
    line_bases[LINE_BASE_OUTER] = (struct resolved_declaration){range->file, range->line};
    if (UNLIKELY(query->index->header.detail != DETAIL_FULL))
        query_clear_declarations(query, frames, depth < capacity ? depth + 1 : capacity);
    set_row_location(query, row, line_bases, frames);
    return depth + 1;
}

/* Writes the frame of code or data that no function of the DWARF covers, and returns 1 or 0. */
size_t query_read_frame_without_function(struct query *query, struct coded_row row,
                                         uint64_t address, symdex_frame *frames, size_t capacity,
                                         uint64_t *valid_until);

/* The body of frame_cache_update. */
ALWAYS_INLINE void update_frames(struct query *query, const struct coded_row *row, uint64_t address,
                                 struct frame_cache *cache, uint64_t *valid_until)
{
    uint32_t function_range = row_get_function_range(row);
    if (UNLIKELY(!function_range))
        cache->count = query_read_frame_without_function(query, *row, address, cache->frames,
                                                         cache->capacity, valid_until);
    else if (function_range != cache->function_range ||
             row->state.inlined_call != cache->inlined_call)
        cache->count =
            read_function_frames(query, row, cache->frames, cache->capacity, cache->line_bases);
    else
        set_row_location(query, row, cache->line_bases, cache->frames);
    cache->function_range = cache->count <= cache->capacity ? function_range : 0;
    cache->inlined_call = row->state.inlined_call;
}

/* The address that a lookup with `flags` is about. */
ALWAYS_INLINE uint64_t get_target_address(const symdex *index, uint64_t address, unsigned flags)
{
    address = index_untag_address(index, address);
    return flags & SYMDEX_RETURN_ADDRESS ? index_get_call_address(index, address) : address;
}

ALWAYS_INLINE bool needs_line_estimate(const struct query *query, const struct coded_row *row)
{
    return UNLIKELY(query->flags & SYMDEX_NEAREST_EITHER) && row->row_flags & ROW_LINE_ZERO;
}

#endif
