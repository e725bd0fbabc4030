#include "format/support/sorter.h"

#include "format/support/sort.h"

enum { RECORD_HEADER_SIZE_MAX = 3 * ULEB_SIZE_MAX, WRITE_SIZE = 8 << 10 };

void run_writer_add(struct run_writer *writer, struct string_view key, const void *payload,
                    size_t payload_size)
{
    byte_vector *previous = &writer->previous_key;
    size_t shared = string_view_count_shared(
        key, (struct string_view){(const char *)previous->items, previous->count});
    previous->count = shared;
    VECTOR_APPEND(previous, key.text + shared, key.size - shared);

    byte_vector *scratch = &writer->scratch;
    uint8_t *end = VECTOR_RESERVE(scratch, (size_t)RECORD_HEADER_SIZE_MAX);
    end = store_uleb(store_uleb(store_uleb(end, shared), key.size - shared), payload_size);
    scratch->count = (size_t)(end - scratch->items);
    VECTOR_APPEND(scratch, key.text + shared, key.size - shared);
    if (payload_size < WRITE_SIZE)
        VECTOR_APPEND(scratch, payload, payload_size);
    if (scratch->count >= WRITE_SIZE || payload_size >= WRITE_SIZE) {
        spill_buffer_append(&writer->bytes, scratch->items, scratch->count);
        spill_buffer_append(&writer->bytes, payload, payload_size < WRITE_SIZE ? 0 : payload_size);
        scratch->count = 0;
    }
}

struct spill_buffer run_writer_finish(struct run_writer *writer)
{
    struct spill_buffer run = writer->bytes;
    spill_buffer_append(&run, writer->scratch.items, writer->scratch.count);
    spill_buffer_finish(&run);
    VECTOR_FREE(&writer->previous_key);
    VECTOR_FREE(&writer->scratch);
    *writer = (struct run_writer){};
    return run;
}

static void free_run_reader(struct run_reader *reader)
{
    spill_buffer_free(&reader->bytes);
    VECTOR_FREE(&reader->window.bytes);
    VECTOR_FREE(&reader->key);
}

bool run_reader_next(struct run_reader *reader)
{
    if (reader->offset >= reader->bytes.size) {
        free_run_reader(reader);
        return false;
    }
    spill_buffer_release(&reader->bytes, reader->offset);
    struct cursor at =
        spill_buffer_peek(&reader->bytes, &reader->window, reader->offset, RECORD_HEADER_SIZE_MAX);
    const uint8_t *start = at.at;
    reader->key.count = cursor_read_uleb(&at);
    size_t suffix_size = cursor_read_uleb(&at);
    size_t payload_size = cursor_read_uleb(&at);
    reader->offset += (uint64_t)(at.at - start);
    at = spill_buffer_peek(&reader->bytes, &reader->window, reader->offset,
                           suffix_size + payload_size);
    reader->offset += suffix_size + payload_size;

    uint8_t *suffix = VECTOR_RESERVE(&reader->key, suffix_size + sizeof reader->key_prefix);
    memset(mempcpy(suffix, at.at, suffix_size), 0, sizeof reader->key_prefix);
    reader->key.count += suffix_size;
    reader->key_prefix = load_uint(reader->key.items, sizeof reader->key_prefix, true);
    reader->payload = cursor_create(at.at + suffix_size, payload_size, false);
    return true;
}

void sorter_batch_add(struct sorter_batch *batch, struct string_view key, const void *payload,
                      size_t payload_size)
{
    VECTOR_PUSH(&batch->offsets, batch->bytes.count);
    uint8_t *end = VECTOR_RESERVE(&batch->bytes, RECORD_HEADER_SIZE_MAX + key.size + payload_size);
    end = mempcpy(store_uleb(store_uleb(end, key.size), payload_size), key.text, key.size);
    if (payload_size)
        end = mempcpy(end, payload, payload_size);
    batch->bytes.count = (size_t)(end - batch->bytes.items);
}

void sorter_batch_add_address(struct sorter_batch *batch, uint64_t address, const void *payload,
                              size_t payload_size)
{
    uint64_t key = htobe64(address);
    sorter_batch_add(batch, (struct string_view){(const char *)&key, sizeof key}, payload,
                     payload_size);
}

void sorter_batch_truncate(struct sorter_batch *batch, size_t count)
{
    if (count < batch->offsets.count) {
        batch->bytes.count = batch->offsets.items[count];
        batch->offsets.count = count;
    }
}

static struct sorted_record get_batch_record(const struct sorter_batch *batch, size_t index)
{
    uint64_t offset = batch->offsets.items[index];
    struct cursor at =
        cursor_create(batch->bytes.items + offset, batch->bytes.count - offset, false);
    size_t key_size = cursor_read_uleb(&at);
    size_t payload_size = cursor_read_uleb(&at);
    return (struct sorted_record){{(const char *)at.at, key_size},
                                  cursor_create(at.at + key_size, payload_size, false)};
}

void sorter_add_if_full(struct sorter *sorter, struct sorter_batch *batch, size_t run_size)
{
    /* What sorting needs for each record counts too. */
    size_t count = batch->offsets.count;
    if (!count || batch->bytes.count + count * 48 < run_size)
        return;
    struct string_view *keys = ALLOCATE(struct string_view, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = get_batch_record(batch, i).key;
    struct pair *order = sort_strings(keys, count);
    memory_free(keys);
    struct run_writer writer = {};
    for (size_t i = 0; i < count; i++) {
        struct sorted_record record = get_batch_record(batch, order[i].value);
        run_writer_add(&writer, record.key, record.payload.at,
                       cursor_get_remaining(&record.payload));
    }
    memory_free(order);
    sorter_batch_truncate(batch, 0);
    struct run_reader run = {.bytes = run_writer_finish(&writer)};
    HOLD_MUTEX(&sorter->mutex);
    VECTOR_PUSH(&sorter->runs, run);
}

void sorter_add_rest(struct sorter *sorter, struct sorter_batch *batch)
{
    sorter_add_if_full(sorter, batch, 0);
    VECTOR_FREE(&batch->bytes);
    VECTOR_FREE(&batch->offsets);
}

static bool is_before(const struct run_reader *left, const struct run_reader *right)
{
    if (left->key_prefix != right->key_prefix)
        return left->key_prefix < right->key_prefix;
    int order = memcmp(left->key.items, right->key.items, MIN(left->key.count, right->key.count));
    return order ? order < 0 : left->key.count < right->key.count;
}

static void sift_down(struct sorter *sorter, size_t parent)
{
    uint32_t *heap = sorter->heap.items;
    const struct run_reader *runs = sorter->runs.items;
    for (size_t child; (child = 2 * parent + 1) < sorter->heap.count; parent = child) {
        if (child + 1 < sorter->heap.count && is_before(&runs[heap[child + 1]], &runs[heap[child]]))
            child++;
        if (!is_before(&runs[heap[child]], &runs[heap[parent]]))
            return;
        uint32_t moved = heap[parent];
        heap[parent] = heap[child];
        heap[child] = moved;
    }
}

bool sorter_read(struct sorter *sorter, struct sorted_record *record)
{
    if (!sorter->is_merging) {
        sorter->is_merging = true;
        for (uint32_t i = 0; i < sorter->runs.count; i++)
            if (run_reader_next(&sorter->runs.items[i]))
                VECTOR_PUSH(&sorter->heap, i);
        for (size_t i = sorter->heap.count / 2; i-- > 0;)
            sift_down(sorter, i);
    } else {
        if (!run_reader_next(&sorter->runs.items[sorter->heap.items[0]]))
            sorter->heap.items[0] = sorter->heap.items[--sorter->heap.count];
        sift_down(sorter, 0);
    }
    if (!sorter->heap.count) {
        sorter_free(sorter);
        return false;
    }
    const struct run_reader *run = &sorter->runs.items[sorter->heap.items[0]];
    *record = (struct sorted_record){{(const char *)run->key.items, run->key.count}, run->payload};
    return true;
}

void sorter_free(struct sorter *sorter)
{
    VECTOR_FOR_EACH (run, &sorter->runs)
        free_run_reader(run);
    VECTOR_FREE(&sorter->runs);
    VECTOR_FREE(&sorter->heap);
    sorter->is_merging = false;
}
