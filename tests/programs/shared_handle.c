/*
 * Usage: shared_handle INDEX
 *
 * Fails unless threads that share a handle get the results that one thread gets. Prints the number
 * of frames compared. This is not a Criterion test because Criterion crashes under ThreadSanitizer.
 */
#include "format/support/vector.h"
#include "query/symdex.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <xxhash.h>

enum { THREAD_COUNT = 6, ROUND_COUNT = 5, FRAMES_MAX = 16 };

struct query_thread {
    pthread_t thread;
    const symdex *index;
    pthread_barrier_t *start;
    uint64_t digest; /* of every result */
    size_t frame_count, failure_count;
};

static void add_to_digest(struct query_thread *reader, const char *text, uint64_t number)
{
    reader->digest = XXH3_64bits_withSeed(text, strlen(text), reader->digest + number);
}

static int digest_range(void *context, const symdex_range *range)
{
    add_to_digest(context, range->frames[0].file, range->end);
    return 0;
}

static void query_symbol(struct query_thread *reader, const symdex_symbol *symbol)
{
    symdex_frame frames[FRAMES_MAX];
    symdex_symbol found;
    size_t count = 0;
    for (uint64_t offset = 0; offset < MIN(symbol->size, 256); offset += 7) {
        reader->failure_count +=
            symdex_lookup(reader->index, symbol->address + offset, SYMDEX_NEAREST_EITHER, frames,
                          FRAMES_MAX, &count) != SYMDEX_OK;
        for (size_t i = 0; i < MIN(count, FRAMES_MAX); i++, reader->frame_count++) {
            add_to_digest(reader, frames[i].name, frames[i].line);
            add_to_digest(reader, frames[i].file, frames[i].column);
        }
    }
    reader->failure_count +=
        symdex_lookup_data(reader->index, symbol->address, 0, &found, 1, &count) != SYMDEX_OK;
    add_to_digest(reader, count ? found.name : "", count);
    reader->failure_count +=
        symdex_find_symbol(reader->index, symbol->name, &found, 1, &count) != SYMDEX_OK;
    add_to_digest(reader, "", count ? found.address : 0);
}

static void *run_all_queries(void *argument)
{
    struct query_thread *reader = argument;
    if (reader->start)
        pthread_barrier_wait(reader->start);
    for (size_t i = 0; i < symdex_get_info(reader->index)->symbol_count; i++) {
        symdex_symbol symbol;
        if (symdex_get_symbol(reader->index, i, &symbol) == SYMDEX_OK)
            query_symbol(reader, &symbol);
        else
            reader->failure_count++;
    }
    reader->failure_count +=
        symdex_walk(reader->index, 0, UINT64_MAX, 0, digest_range, reader) != SYMDEX_OK;
    reader->failure_count += symdex_verify(reader->index, nullptr) != SYMDEX_OK;
    return nullptr;
}

static symdex *open_index(const char *path)
{
    symdex *index;
    symdex_error error;
    if (symdex_open(path, nullptr, &error, &index) != SYMDEX_OK)
        errx(1, "%s", error.message);
    return index;
}

/* A handle fills its caches on first touch, so each round opens a new one. */
static void run_concurrent_queries(const char *path, uint64_t digest)
{
    symdex *index = open_index(path);
    pthread_barrier_t start;
    pthread_barrier_init(&start, nullptr, THREAD_COUNT);
    struct query_thread readers[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        readers[i] = (struct query_thread){.index = index, .start = &start};
        if (pthread_create(&readers[i].thread, nullptr, run_all_queries, &readers[i]) != 0)
            errx(1, "cannot start a thread");
    }
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        pthread_join(readers[i].thread, nullptr);
        if (readers[i].failure_count || readers[i].digest != digest)
            errx(1, "thread %zu got different results", i);
    }
    pthread_barrier_destroy(&start);
    symdex_close(index);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: shared_handle INDEX");
    symdex *index = open_index(argv[1]);
    struct query_thread reference = {.index = index};
    run_all_queries(&reference);
    symdex_close(index);
    if (reference.failure_count)
        errx(1, "%zu calls failed", reference.failure_count);
    for (int round = 0; round < ROUND_COUNT; round++)
        run_concurrent_queries(argv[1], reference.digest);
    printf("%zu\n", reference.frame_count);
    return 0;
}
