#include "tools/symbolizer/frames.h"

#include "format/support/memory.h"

#include <stdlib.h>

enum { INITIAL_CAPACITY = 32 };

/* Makes room for `count` items, and at first for more than most results have. */
static void *reserve_items(void *items, size_t item_size, size_t count, size_t *capacity)
{
    if (items && count <= *capacity)
        return items;
    free(items);
    *capacity = count + INITIAL_CAPACITY;
    return memory_allocate_zeroed(*capacity, item_size);
}

static bool needs_larger_buffer(symdex_status status, size_t capacity, size_t *count)
{
    if (status != SYMDEX_OK)
        *count = 0;
    return *count > capacity;
}

symdex_frame *frames_reserve(struct frames *frames)
{
    frames->items =
        reserve_items(frames->items, sizeof *frames->items, frames->count, &frames->capacity);
    return frames->items;
}

symdex_status frames_lookup(struct frames *frames, const symdex *index, uint64_t address,
                            unsigned flags)
{
    symdex_status status;
    do {
        symdex_frame *items = frames_reserve(frames);
        status = symdex_lookup(index, address, flags, items, frames->capacity, &frames->count);
    } while (needs_larger_buffer(status, frames->capacity, &frames->count));
    /* The caller will print these. Let their cache misses overlap. */
    for (size_t i = 0; i < frames->count; i++) {
        __builtin_prefetch(frames->items[i].name);
        __builtin_prefetch(frames->items[i].file);
    }
    return status;
}

void frames_rebase(struct frames *frames, uint64_t displacement)
{
    for (size_t i = 0; displacement && i < frames->count; i++)
        if (frames->items[i].flags & SYMDEX_FRAME_HAS_START)
            frames->items[i].start_address -= displacement;
}

void frames_deinit(struct frames *frames)
{
    free(frames->items);
    *frames = (struct frames){};
}

symdex_symbol *symbols_reserve(struct symbols *symbols)
{
    symbols->items =
        reserve_items(symbols->items, sizeof *symbols->items, symbols->count, &symbols->capacity);
    return symbols->items;
}

symdex_status symbols_lookup(struct symbols *symbols, const symdex *index, uint64_t address,
                             unsigned flags)
{
    symdex_status status;
    do {
        symdex_symbol *items = symbols_reserve(symbols);
        status =
            symdex_lookup_data(index, address, flags, items, symbols->capacity, &symbols->count);
    } while (needs_larger_buffer(status, symbols->capacity, &symbols->count));
    return status;
}

symdex_status symbols_find(struct symbols *symbols, const symdex *index, const char *name)
{
    symdex_status status;
    do {
        symdex_symbol *items = symbols_reserve(symbols);
        status = symdex_find_symbol(index, name, items, symbols->capacity, &symbols->count);
    } while (needs_larger_buffer(status, symbols->capacity, &symbols->count));
    return status;
}

void symbols_rebase(struct symbols *symbols, uint64_t displacement)
{
    for (size_t i = 0; i < symbols->count; i++)
        symbols->items[i].address -= displacement;
}

void symbols_deinit(struct symbols *symbols)
{
    free(symbols->items);
    *symbols = (struct symbols){};
}
