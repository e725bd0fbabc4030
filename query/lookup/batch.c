/* symdex_lookup_batch. It visits a window of addresses in roughly ascending order, so that a lookup
 * can continue in the block of the previous one and keep its frames. Any order gives the same
 * results. Memory comes from pages_allocate, so a batch is as async-signal-safe as a lookup. */
#include "format/support/pages.h"
#include "query/lookup/frames.h"
#include "query/lookup/row.h"

enum {
    WINDOW_BITS = 18,
    WINDOW_SIZE = 1 << WINDOW_BITS,
    DIGIT_BITS = 11, /* a sort key has two digits */
    DIGIT_COUNT = 1 << DIGIT_BITS,
    SORTED_COUNT_MIN = 2048,     /* fewer addresses do not pay for the sort's memory */
    BLOCKS_PER_ADDRESS_MAX = 32, /* sparser addresses share no cache line */
    STACK_FRAME_COUNT = 32,
    STAGE_SIZE = 32,
    TYPICAL_BLOCK_SIZE = 16, /* bytes of rows */
};

struct sort_buffers {
    uint32_t offsets[2][DIGIT_COUNT];
    uint32_t items[]; /* the order, then as many for the first pass */
};

struct lookup_batch {
    struct query query;
    symdex_status first_failure;
    symdex_batch_visitor *visit;
    void *context;
    struct frame_cache frame_cache;
    symdex_frame *allocated_frames; /* nullptr while the frames are on the stack */
};

struct address_window {
    const uint64_t *addresses;
    size_t first_index, count;
    const uint32_t *order; /* indexes into `addresses`; nullptr for their own order */
};

/* Scales the range of the buckets to two digits. Addresses outside it share the last key. */
ALWAYS_INLINE uint32_t get_sort_key(const symdex *index, uint64_t start, unsigned shift,
                                    uint64_t address)
{
    const uint32_t key_max = DIGIT_COUNT * DIGIT_COUNT - 1;
    uint64_t key = (index_untag_address(index, address) - start) >> shift;
    return key < key_max ? (uint32_t)key : key_max;
}

/* A radix sort. The converter's sort_pairs would end the process when memory runs out. */
static void sort_window(const symdex *index, const struct bucket_table *buckets,
                        struct sort_buffers *buffers, struct address_window *window)
{
    const uint64_t *addresses = window->addresses;
    const uint32_t count = (uint32_t)window->count;
    const uint64_t start = buckets->start;
    const unsigned range_bits = get_bit_width(buckets->last) + buckets->shift;
    const unsigned shift = range_bits > 2 * DIGIT_BITS ? range_bits - 2 * DIGIT_BITS : 0;
    uint32_t *low_offsets = buffers->offsets[0], *high_offsets = buffers->offsets[1];
    uint32_t *order = buffers->items, *by_low_digit = order + count;
    memset(buffers->offsets, 0, sizeof buffers->offsets);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t key = order[i] = get_sort_key(index, start, shift, addresses[i]);
        low_offsets[key % DIGIT_COUNT]++;
        high_offsets[key / DIGIT_COUNT]++;
    }
    for (size_t digit = 1; digit < DIGIT_COUNT; digit++) {
        low_offsets[digit] += low_offsets[digit - 1];
        high_offsets[digit] += high_offsets[digit - 1];
    }
    for (uint32_t i = count; i-- > 0;)
        by_low_digit[--low_offsets[order[i] % DIGIT_COUNT]] =
            order[i] / DIGIT_COUNT << WINDOW_BITS | i;
    for (uint32_t i = count; i-- > 0;)
        order[--high_offsets[by_low_digit[i] >> WINDOW_BITS]] = by_low_digit[i] % WINDOW_SIZE;
    window->order = order;
}

ALWAYS_INLINE size_t get_address_index(const struct address_window *window, size_t position)
{
    return window->order ? window->order[position] : position;
}

static void free_frames(struct lookup_batch *batch)
{
    pages_free(batch->allocated_frames, batch->frame_cache.capacity * sizeof(symdex_frame));
}

static bool grow_frames(struct lookup_batch *batch)
{
    size_t capacity = 2 * batch->frame_cache.count;
    symdex_frame *frames =
        capacity <= SIZE_MAX / sizeof *frames ? pages_allocate(capacity * sizeof *frames) : nullptr;
    if (!frames)
        return query_fail(&batch->query, SYMDEX_NO_MEMORY);
    free_frames(batch);
    batch->frame_cache.frames = batch->allocated_frames = frames;
    batch->frame_cache.capacity = capacity;
    return true;
}

/* Moves `row` to `address`, which is in block `block_index` unless that is NO_BLOCK. */
ALWAYS_INLINE void move_to_row(struct query *query, uint64_t block_index, uint64_t address,
                               struct row_cursor *cursor, struct coded_row *row)
{
    const symdex *index = query->index;
    if (LIKELY(block_index != NO_BLOCK)) {
        bool is_started = cursor->block_index == block_index && row->start <= address;
        if (is_started && address < row->end)
            return;
        if (!is_started) {
            struct record block = QUERY_READ_RECORD(query, PART_BLOCKS, BLOCK, block_index);
            is_started = row_cursor_start(index, block_index, &block, address, cursor, row);
        }
        if (LIKELY(is_started && row_cursor_advance(index, address, cursor, row)))
            return;
    }
    struct coded_row found; /* so that `row` does not escape */
    query_find_row_packed(query, address, &found);
    *row = found;
    cursor->block_index = NO_BLOCK;
}

/* Returns false to end the batch. */
ALWAYS_INLINE bool visit_address(struct lookup_batch *batch, size_t address_index, uint64_t address,
                                 const struct coded_row *row)
{
    struct query *query = &batch->query;
    struct frame_cache *cache = &batch->frame_cache;
    uint64_t valid_until = UINT64_MAX;
    do
        update_frames(query, row, address, cache, &valid_until);
    while (UNLIKELY(cache->count > cache->capacity) && !query->status && grow_frames(batch));
    if (needs_line_estimate(query, row) && cache->count && !query->status) {
        query_estimate_line(query, *row, address, cache->frames);
        cache->function_range = 0;
    }
    if (LIKELY(query->status == SYMDEX_OK))
        return !batch->visit(batch->context, address_index, cache->frames, cache->count);
    batch->first_failure = batch->first_failure ? batch->first_failure : query->status;
    query->status = SYMDEX_OK;
    cache->function_range = 0;
    return true;
}

/* Consecutive addresses of a window. Each loop over them starts the loads that the next one needs,
 * so that the cache misses of different addresses overlap. */
struct batch_stage {
    uint64_t targets[STAGE_SIZE];
    uint64_t blocks[STAGE_SIZE];
};

static void prefetch_from_blocks(struct query *query, const struct decoded_tables *tables,
                                 const uint64_t *block_indexes, size_t count)
{
    const symdex *index = query->index;
    const struct image *image = &index->image;
    struct record records[STAGE_SIZE];
    size_t record_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct record *block = &records[record_count];
        if (!table_read_fast(image, &index->header.parts[PART_BLOCKS], BLOCK_SCHEMA,
                             block_indexes[i], block))
            continue;
        uint64_t offset = index->header.parts[PART_ROWS].offset + block->at[BLOCK_OFFSET];
        image_prefetch(image, offset);
        image_prefetch(image, offset + TYPICAL_BLOCK_SIZE);
        prefetch_function_range(query, tables, block->at[BLOCK_FUNCTION_RANGES] - 1);
        record_count++;
    }
    for (size_t i = 0; i < record_count; i++)
        prefetch_from_block(query, tables, &records[i]);
}

static void prepare_stage(struct query *query, const struct decoded_tables *tables,
                          const struct address_window *window, size_t first, size_t count,
                          struct batch_stage *stage)
{
    const symdex *index = query->index;
    for (size_t i = 0; i < count; i++)
        stage->targets[i] = get_target_address(
            index, window->addresses[get_address_index(window, first + i)], query->flags);
    if (!tables) {
        for (size_t i = 0; i < count; i++)
            stage->blocks[i] = NO_BLOCK;
        return;
    }
    const struct image *image = &index->image;
    const struct part *blocks = &index->header.parts[PART_BLOCKS];
    uint64_t groups[STAGE_SIZE];
    for (size_t i = 0; i < count; i++) {
        groups[i] = bucket_table_find_group(&tables->block_buckets, image, blocks, BLOCK_SCHEMA,
                                            stage->targets[i]);
        if (i == 0 || groups[i] != groups[i - 1])
            table_prefetch_group(image, blocks, BLOCK_SCHEMA, groups[i]);
    }
    for (size_t i = 0; i < count; i++)
        stage->blocks[i] =
            table_search_group(image, blocks, BLOCK_SCHEMA, groups[i], stage->targets[i]) - 1;
    if (window->order)
        return; /* the hardware prefetches for ascending addresses */
    prefetch_from_blocks(query, tables, stage->blocks, count);
}

/* Returns false to end the batch. */
static bool visit_window(struct lookup_batch *batch, const struct address_window *window)
{
    struct row_cursor cursor = {.block_index = NO_BLOCK};
    struct coded_row row = {};
    struct batch_stage stage = {};
    for (size_t first = 0; first < window->count; first += STAGE_SIZE) {
        const struct decoded_tables *tables = index_get_decoded_tables(batch->query.index);
        size_t count = window->count - first < STAGE_SIZE ? window->count - first : STAGE_SIZE;
        prepare_stage(&batch->query, tables, window, first, count, &stage);
        for (size_t i = 0; i < count; i++) {
            size_t address_index = window->first_index + get_address_index(window, first + i);
            uint64_t address = stage.targets[i];
            if (UNLIKELY(address == UINT64_MAX)) { /* every range ends before it */
                if (batch->visit(batch->context, address_index, batch->frame_cache.frames, 0))
                    return false;
                continue;
            }
            move_to_row(&batch->query, stage.blocks[i], address, &cursor, &row);
            if (!visit_address(batch, address_index, address, &row))
                return false;
        }
    }
    return true;
}

symdex_status symdex_lookup_batch(const symdex *index, const uint64_t *addresses,
                                  size_t address_count, unsigned flags, symdex_batch_visitor *visit,
                                  void *context)
{
    if (!index || !visit || (address_count && !addresses) || !validate_flags(flags, LOOKUP_FLAGS))
        return SYMDEX_BAD_ARGUMENT;
    symdex_frame frames[STACK_FRAME_COUNT];
    struct lookup_batch batch = {.query = {.index = index, .flags = flags},
                                 .visit = visit,
                                 .context = context,
                                 .frame_cache = {.frames = frames, .capacity = STACK_FRAME_COUNT}};
    index_count_lookups(index, address_count);
    const struct decoded_tables *tables = index_get_decoded_tables(index);
    size_t window_size = address_count < WINDOW_SIZE ? address_count : WINDOW_SIZE;
    size_t buffers_size = sizeof(struct sort_buffers) + 2 * window_size * sizeof(uint32_t);
    struct sort_buffers *buffers = nullptr; /* without them a batch is only slower */
    if (tables && address_count >= SORTED_COUNT_MIN &&
        address_count >= index->header.parts[PART_BLOCKS].count / BLOCKS_PER_ADDRESS_MAX)
        buffers = pages_allocate(buffers_size);
    for (size_t first = 0; first < address_count; first += window_size) {
        size_t remaining = address_count - first;
        struct address_window window = {addresses + first, first,
                                        remaining < window_size ? remaining : window_size, nullptr};
        if (buffers)
            sort_window(index, &tables->block_buckets, buffers, &window);
        if (!visit_window(&batch, &window))
            break;
    }
    pages_free(buffers, buffers_size);
    free_frames(&batch);
    return batch.first_failure;
}
