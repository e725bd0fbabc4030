#include "convert/section/unit_pass.h"

#include "format/index/layout.h"

#include <inttypes.h>

enum {
    BATCH_SIZE_MIN = 64 << 10,
    BATCH_SIZE_MAX = 512 << 10, /* larger ones would leave the cache */
};

struct unit_batch {
    byte_vector bytes;
    uint64_t offset;  /* in the section */
    size_t held_size; /* counted in `busy_size` */
    void *scratch;
    struct unit_batch *next_idle;
    struct pass_state *state;
};

struct pass_state {
    struct conversion *conversion;
    const struct unit_pass *pass;

    pthread_mutex_t stream_mutex; /* guards the next three */
    struct stream stream;
    size_t next_selected; /* an index in the pass's `unit_offsets` */
    bool has_ended;

    pthread_mutex_t batch_mutex; /* guards the rest */
    pthread_cond_t batch_returned;
    struct unit_batch *idle_batches;
    size_t busy_size, idle_size;
};

/* Reads on until the batch has its first `size` bytes, or the rest of the section. */
static bool extend_batch(struct pass_state *state, struct unit_batch *batch, uint64_t size)
{
    size = MIN(size, state->stream.size - batch->offset);
    return size <= batch->bytes.count ||
           stream_append(&state->stream, size - batch->bytes.count, &batch->bytes);
}

/* The size of the unit at offset `start` of the batch, or 0 after a failure. */
static uint64_t read_unit_size(struct pass_state *state, struct unit_batch *batch, size_t start)
{
    const struct stream *stream = &state->stream;
    const byte_vector *bytes = &batch->bytes;
    if (!extend_batch(state, batch, start + 4))
        return 0;
    if (bytes->count >= start + 4 && load_le32(bytes->items + start) == LENGTH_IS_DWARF64 &&
        !extend_batch(state, batch, start + INITIAL_LENGTH_SIZE_MAX))
        return 0;
    struct cursor at =
        cursor_create(bytes->items + start, bytes->count - start, stream->binary->big_endian);
    uint8_t offset_size;
    uint64_t length = cursor_read_initial_length(&at, &offset_size);
    size_t body = (size_t)(at.at - bytes->items);
    bool fits = !at.failed && length <= stream->size - batch->offset - body;
    if (fits && length <= UNIT_SIZE_MAX)
        return body - start + length;
    struct error error = {};
    section_error_set(&error, stream->binary, stream->section->name, batch->offset + start,
                      fits ? "a unit of %" PRIu64 " bytes is over the limit of 2 GiB"
                           : "a unit of %" PRIu64 " bytes runs past the end of the section",
                      length);
    conversion_report_missing(state->conversion, MISSING_UNITS, &error);
    return 0;
}

/* Moves the stream to the next batch, and returns how many bytes that has at least: 0 at the end.
 */
static uint64_t start_batch(struct pass_state *state)
{
    const u64_vector *offsets = state->pass->unit_offsets;
    struct stream *stream = &state->stream;
    if (state->has_ended || conversion_has_failed(state->conversion))
        return 0;
    if (!offsets)
        return MIN(MAX(stream->size / 64, BATCH_SIZE_MIN), BATCH_SIZE_MAX);
    if (state->next_selected == offsets->count)
        return 0;
    uint64_t offset = offsets->items[state->next_selected++];
    if (offset < stream->position || offset >= stream->size)
        return 0;
    stream_peek(stream, offset, 0);
    return 1;
}

/* Waits for room before a large unit is read, since it may be far larger than a batch. */
static void hold_batch_size(struct pass_state *state, struct unit_batch *batch, size_t size)
{
    HOLD_MUTEX(&state->batch_mutex);
    state->busy_size -= batch->held_size;
    batch->held_size = 0;
    while (state->busy_size && state->busy_size + size > state->conversion->unit_bytes_max)
        pthread_cond_wait(&state->batch_returned, &state->batch_mutex);
    state->busy_size += batch->held_size = size;
}

/* Reads whole units. Returns false if there are none left. */
static bool fill_batch(struct pass_state *state, struct unit_batch *batch)
{
    struct stream *stream = &state->stream;
    uint64_t min_size = start_batch(state);
    batch->bytes.count = 0;
    batch->offset = stream->position;
    if (!min_size || !extend_batch(state, batch, min_size))
        return false;
    for (size_t whole_size = 0; whole_size < batch->bytes.count;) {
        uint64_t size = read_unit_size(state, batch, whole_size);
        if (size && whole_size + size >= batch->bytes.count)
            hold_batch_size(state, batch, whole_size + size);
        /* The unit itself, and about as much again for what is extracted from it. */
        memory_exempt(2 * size);
        if (size && extend_batch(state, batch, whole_size + size)) {
            whole_size += size;
        } else {
            batch->bytes.count = whole_size;
            state->has_ended = true;
        }
    }
    if (stream->size)
        conversion_advance(state->conversion,
                           (uint64_t)((double)batch->bytes.count / (double)stream->size *
                                      (double)stream->section->size));
    return batch->bytes.count > 0;
}

static void visit_batch(const struct pass_state *state, const struct unit_batch *batch)
{
    const struct unit_pass *pass = state->pass;
    struct cursor at =
        cursor_create(batch->bytes.items, batch->bytes.count, pass->file->big_endian);
    while (cursor_get_remaining(&at) && !conversion_has_failed(state->conversion)) {
        struct raw_unit unit = {.offset = batch->offset + (uint64_t)(at.at - batch->bytes.items),
                                .section_size = state->stream.size,
                                .bytes = at.at};
        uint64_t length = cursor_read_initial_length(&at, &unit.offset_size);
        unit.body = cursor_take(&at, length);
        if (length) /* else it is padding */
            pass->visit(pass->context, batch->scratch, &unit);
    }
}

/* Only the thread that has the stream takes a batch, so there are no more than are needed at once.
 */
static struct unit_batch *take_batch(struct pass_state *state)
{
    {
        HOLD_MUTEX(&state->batch_mutex);
        struct unit_batch *batch = state->idle_batches;
        if (batch) {
            state->idle_batches = batch->next_idle;
            state->idle_size -= batch->bytes.capacity;
            return batch;
        }
    }
    struct unit_batch *batch = ALLOCATE_ZEROED(struct unit_batch, 1);
    batch->scratch = memory_allocate_zeroed(1, state->pass->scratch_size);
    batch->state = state;
    return batch;
}

/* Also runs while the scope unwinds, since another thread may be waiting for the batch's bytes. */
static void return_batch(void *context)
{
    struct unit_batch *batch = *(struct unit_batch **)context;
    if (!batch)
        return;
    struct pass_state *state = batch->state;
    pthread_mutex_lock(&state->batch_mutex);
    state->busy_size -= batch->held_size;
    batch->held_size = 0;
    if (state->idle_size + batch->bytes.capacity > state->conversion->unit_bytes_max / 4)
        VECTOR_FREE(&batch->bytes);
    state->idle_size += batch->bytes.capacity;
    batch->next_idle = state->idle_batches;
    state->idle_batches = batch;
    pthread_cond_signal(&state->batch_returned);
    pthread_mutex_unlock(&state->batch_mutex);
}

static bool process_batch(struct pass_state *state)
{
    struct unit_batch *batch = nullptr;
    DEFER(return_batch, (void *)&batch);
    {
        HOLD_MUTEX(&state->stream_mutex);
        batch = take_batch(state);
        if (!fill_batch(state, batch))
            return false;
    }
    visit_batch(state, batch);
    return true;
}

static void run_worker(void *context, size_t worker_index)
{
    struct pass_state *state = context;
    const struct background_task *task = &state->pass->background_task;
    if (worker_index == 0 && task->run && !conversion_has_failed(state->conversion))
        task->run(task->context);
    while (process_batch(state))
        continue;
}

void unit_pass_run(struct conversion *conversion, const struct unit_pass *pass)
{
    struct pass_state state = {.conversion = conversion,
                               .pass = pass,
                               .stream_mutex = PTHREAD_MUTEX_INITIALIZER,
                               .batch_mutex = PTHREAD_MUTEX_INITIALIZER,
                               .batch_returned = PTHREAD_COND_INITIALIZER};
    if (stream_open(pass->file, pass->section, conversion->error, &state.stream)) {
        parallel_for(pass->jobs, pass->jobs, run_worker, &state);
        stream_finish(&state.stream);
    }
    stream_close(&state.stream);
    while (state.idle_batches) {
        struct unit_batch *batch = state.idle_batches;
        state.idle_batches = batch->next_idle;
        pass->free_scratch(batch->scratch);
        memory_free(batch->scratch);
        memory_free(batch->bytes.items);
        memory_free(batch);
    }
}
