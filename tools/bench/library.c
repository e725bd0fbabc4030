/*
 * Usage: library_symdex INDEX THREADS [batch] <ADDRESSES
 *        library_gsym GSYM THREADS <ADDRESSES
 *
 * Opens the file, and shares the addresses between threads that use one handle. Prints the seconds
 * that this took, and the number of named frames. Starting the process and reading the addresses
 * are not timed; page faults, checksums and decompressing names are.
 * With `batch`, each thread passes all of its addresses in one call.
 */
#include "format/support/vector.h"
#include "tools/bench/clock.h"
#include "tools/bench/reader.h"

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { THREADS_MAX = 64 };

struct lookup_worker {
    pthread_t thread;
    void *reader;
    const u64_vector *addresses;
    size_t start, end;
    bool is_batch;
    uint64_t frame_count;
};

static void *look_up_addresses(void *argument)
{
    struct lookup_worker *worker = argument;
    if (worker->is_batch) {
        worker->frame_count = reader_lookup_batch(
            worker->reader, worker->addresses->items + worker->start, worker->end - worker->start);
        return nullptr;
    }
    uint64_t frame_count = 0;
    for (size_t i = worker->start; i < worker->end; i++)
        frame_count += reader_lookup(worker->reader, worker->addresses->items[i]);
    worker->frame_count = frame_count;
    return nullptr;
}

int main(int argc, char **argv)
{
    bool is_batch = argc == 4 && strcmp(argv[3], "batch") == 0;
    size_t thread_count = argc == 3 || is_batch ? strtoul(argv[2], nullptr, 10) : 0;
    if (thread_count < 1 || thread_count > THREADS_MAX)
        errx(2, "usage: %s FILE THREADS [batch] <ADDRESSES", argv[0]);
    u64_vector addresses = {};
    for (char line[64]; fgets(line, sizeof line, stdin);)
        VECTOR_PUSH(&addresses, strtoull(line, nullptr, 16));

    double start = get_monotonic_seconds();
    void *reader = reader_open(argv[1]);
    struct lookup_worker workers[THREADS_MAX];
    for (size_t i = 0; i < thread_count; i++) {
        workers[i] = (struct lookup_worker){.reader = reader,
                                            .addresses = &addresses,
                                            .is_batch = is_batch,
                                            .start = addresses.count * i / thread_count,
                                            .end = addresses.count * (i + 1) / thread_count};
        if (i > 0 &&
            pthread_create(&workers[i].thread, nullptr, look_up_addresses, &workers[i]) != 0)
            errx(1, "cannot start a thread");
    }
    look_up_addresses(&workers[0]);
    uint64_t frame_count = workers[0].frame_count;
    for (size_t i = 1; i < thread_count; i++) {
        pthread_join(workers[i].thread, nullptr);
        frame_count += workers[i].frame_count;
    }
    printf("%.9f %" PRIu64 "\n", get_monotonic_seconds() - start, frame_count);
    reader_close(reader);
    VECTOR_FREE(&addresses);
    return 0;
}
