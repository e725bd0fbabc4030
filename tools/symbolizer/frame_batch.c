#include "tools/symbolizer/frame_batch.h"

enum { FRAME_COUNT_MAX = 1 << 18, PREFETCH_DISTANCE = 4 };

static int store_frames(void *context, size_t address_index, const symdex_frame *frames,
                        size_t frame_count)
{
    struct frame_batch *batch = context;
    if (frame_count > FRAME_COUNT_MAX - batch->frames.count)
        return 1;
    struct stored_frame *stored = VECTOR_RESERVE(&batch->frames, frame_count + 1);
    for (size_t i = 0; i < frame_count; i++)
        memcpy(&stored[i], &frames[i], sizeof *stored);
    batch->spans.items[address_index] =
        (struct frame_span){(uint32_t)batch->frames.count, (uint32_t)frame_count};
    batch->frames.count += frame_count;
    return 0;
}

void frame_batch_run(struct frame_batch *batch, const symdex *index, unsigned flags)
{
    size_t count = batch->addresses.count;
    batch->next_index = batch->spans.count = batch->frames.count = 0;
    memset(VECTOR_RESERVE(&batch->spans, count + 1), 0xff, count * sizeof *batch->spans.items);
    batch->spans.count = count;
    symdex_lookup_batch(index, batch->addresses.items, count, flags, store_frames, batch);
}

static struct frame_span get_stored_span(const struct frame_batch *batch, size_t index)
{
    return index < batch->spans.count && batch->spans.items[index].first != UINT32_MAX
               ? batch->spans.items[index]
               : (struct frame_span){};
}

/* The caller will print them: first the frames of a later address, then the strings of a nearer. */
static void prefetch_results(const struct frame_batch *batch, size_t index)
{
    struct frame_span span = get_stored_span(batch, index + (2 * (size_t)PREFETCH_DISTANCE));
    for (size_t i = 0; i <= span.count; i++)
        __builtin_prefetch(&batch->frames.items[span.first + i]);
    span = get_stored_span(batch, index + PREFETCH_DISTANCE);
    for (size_t i = 0; i < span.count; i++) {
        symdex_frame frame;
        memcpy(&frame, &batch->frames.items[span.first + i], sizeof *batch->frames.items);
        __builtin_prefetch(frame.name);
        __builtin_prefetch(frame.file);
    }
}

bool frame_batch_take(struct frame_batch *batch, uint64_t address, struct frames *frames)
{
    size_t index = batch->next_index;
    if (index == batch->spans.count || batch->addresses.items[index] != address)
        return false;
    batch->next_index++;
    struct frame_span span = batch->spans.items[index];
    if (span.first == UINT32_MAX)
        return false;
    prefetch_results(batch, index);
    frames->count = span.count;
    symdex_frame *items = frames_reserve(frames);
    for (size_t i = 0; i < span.count; i++)
        memcpy(&items[i], &batch->frames.items[span.first + i], sizeof *batch->frames.items);
    return true;
}

void frame_batch_deinit(struct frame_batch *batch)
{
    VECTOR_FREE(&batch->addresses);
    VECTOR_FREE(&batch->spans);
    VECTOR_FREE(&batch->frames);
}
