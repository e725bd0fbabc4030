/*
 * An external merge sort of records, each a key and a payload.
 *
 * Each thread gathers records in a batch. A full batch is sorted and becomes a run: a spill buffer
 * with front-coded keys. One reader then merges the runs, and frees them as it goes. Keys are
 * either text or addresses. The order of equal keys is unspecified.
 */
#ifndef SYMDEX_FORMAT_SUPPORT_SORTER_H
#define SYMDEX_FORMAT_SUPPORT_SORTER_H

#include "format/support/spill.h"
#include "format/support/string_view.h"

/* Both views last until the next record is read. */
struct sorted_record {
    struct string_view key;
    struct cursor payload;
};

/* ---- Runs: records in the order of their keys. Start each from `= {}`. ---- */

struct run_writer {
    struct spill_buffer bytes;
    byte_vector previous_key, scratch;
};

void run_writer_add(struct run_writer *writer, struct string_view key, const void *payload,
                    size_t payload_size);

/* Leaves the writer ready for another run. */
struct spill_buffer run_writer_finish(struct run_writer *writer);

struct run_reader {
    struct spill_buffer bytes; /* set this; the reader frees it */
    struct window window;
    uint64_t offset;
    byte_vector key;
    uint64_t key_prefix; /* its first 8 bytes, most significant first */
    struct cursor payload;
};

/* Reads the next record into `key` and `payload`. At the end it frees the reader. */
bool run_reader_next(struct run_reader *reader);

/* ---- Sorting. Start each from `= {}`. ---- */

struct sorter {
    pthread_mutex_t mutex;
    VECTOR(struct run_reader) runs;
    u32_vector heap; /* indexes in `runs`, once the merge has begun */
    bool is_merging;
};

struct sorter_batch {
    byte_vector bytes;  /* for each record: the sizes of its key and payload, then both */
    u64_vector offsets; /* of the records */
};

void sorter_batch_add(struct sorter_batch *batch, struct string_view key, const void *payload,
                      size_t payload_size);
void sorter_batch_add_address(struct sorter_batch *batch, uint64_t address, const void *payload,
                              size_t payload_size);

/* Drops the records from index `count` on. */
void sorter_batch_truncate(struct sorter_batch *batch, size_t count);

/* Makes a run of the batch if it has at least `run_size` bytes. Any thread may call this. */
void sorter_add_if_full(struct sorter *sorter, struct sorter_batch *batch, size_t run_size);

/* Makes a run of what is left in the batch, and frees it. */
void sorter_add_rest(struct sorter *sorter, struct sorter_batch *batch);

/* Gives the next record. At the end it leaves the sorter empty. */
bool sorter_read(struct sorter *sorter, struct sorted_record *record);

/* Drops the records that are not read yet. */
void sorter_free(struct sorter *sorter);

static inline uint64_t sorted_record_get_address(const struct sorted_record *record)
{
    return load_uint(record->key.text, sizeof(uint64_t), true);
}

#endif
