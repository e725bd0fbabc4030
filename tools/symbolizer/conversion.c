#include "tools/symbolizer/conversion.h"

#include "format/index/layout.h"
#include "format/support/file_io.h"
#include "tools/support/progress.h"
#include "tools/support/subprocess.h"
#include "tools/symbolizer/cache_key.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIPE_SIZE = 1 << 20, REDRAW_MILLISECONDS = 100 };

/* In memory that the child shares. Its callbacks run inside the converter's scope, so they use the
 * C library's allocator. */
struct shared_conversion {
    const struct object_file *input;
    struct convert_options options;
    const struct conversion_store *store;
    _Atomic double fraction;
    struct error error;
    struct convert_report report;
    FILE *split_list;
    atomic_bool split_list_failed;
    byte_vector index; /* at an address of the process that converts */
    bool finished;
};

static void record_progress(void *context, double fraction)
{
    ((struct shared_conversion *)context)->fraction = fraction;
}

static void record_split_path(void *context, const char *path)
{
    struct shared_conversion *conversion = context;
    if (!conversion->split_list || !split_list_append(conversion->split_list, path))
        conversion->split_list_failed = true;
}

static bool append_to_index(void *context, const void *bytes, size_t size)
{
    byte_vector *index = context;
    if (size > index->capacity - index->count) {
        size_t capacity = index->count + MAX(size, index->count / 4);
        void *larger = realloc(index->items, capacity);
        if (!larger)
            return false;
        *index = (byte_vector){larger, index->count, capacity};
    }
    if (size)
        memcpy(index->items + index->count, bytes, size);
    index->count += size;
    return true;
}

static void convert_and_store(struct shared_conversion *conversion)
{
    char *split_bytes = nullptr;
    size_t split_size = 0;
    conversion->split_list = open_memstream(&split_bytes, &split_size);
    bool is_converted = convert_to_sink(
        conversion->input, &conversion->options,
        &(struct convert_sink){append_to_index, &conversion->index, "the index to memory", nullptr},
        &conversion->error, &conversion->report);
    if (!conversion->split_list || fclose(conversion->split_list) != 0)
        conversion->split_list_failed = true;
    const struct conversion_store *store = conversion->store;
    if (store && is_converted && !index_is_incomplete(conversion->report.missing) &&
        !conversion->report.unexpected && !conversion->split_list_failed)
        store->store_index(store->context, &conversion->index,
                           &(byte_vector){.items = (uint8_t *)split_bytes, .count = split_size});
    if (store)
        cache_lock_release(store->lock);
    free(split_bytes);
    conversion->finished = true;
}

static bool may_name_descriptor(const char *path)
{
    return path &&
           (strstr(path, "/dev/fd/") || strstr(path, "/dev/stdin") || strstr(path, "/proc/self/"));
}

/* A detached child cannot open a path such as /dev/fd/3. */
static bool can_detach(const struct shared_conversion *conversion)
{
    const struct convert_options *options = &conversion->options;
    return !may_name_descriptor(conversion->input->path) &&
           !may_name_descriptor(options->debug_file) && !may_name_descriptor(options->dwp) &&
           !may_name_descriptor(options->debug_directories);
}

/* Unlike a file, a pipe is subject to no quota and no limit on size. */
[[noreturn]] static void run_child(struct shared_conversion *conversion, int output_fd)
{
    const struct conversion_store *store = conversion->store;
    if (store) {
        int kept[] = {conversion->input->fd, output_fd, store->lock->fd};
        if (can_detach(conversion))
            subprocess_detach(kept, ARRAY_SIZE(kept));
        cache_lock_start_heartbeat(store->lock);
    }
    convert_and_store(conversion);
    if (!error_is_set(&conversion->error))
        file_write_all(output_fd, conversion->index.items, conversion->index.count);
    _exit(0);
}

static void wait_for_output(const struct shared_conversion *conversion, int fd)
{
    struct progress progress;
    progress_init(&progress, conversion->input->path, true);
    while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, REDRAW_MILLISECONDS) <= 0)
        progress_update(&progress, conversion->fraction);
    progress_clear(&progress);
}

/* Too large an index fails, but does not end the process. Returns the bytes that were read. */
static size_t read_index(const struct shared_conversion *conversion, int fd, struct error *error,
                         uint8_t **bytes)
{
    wait_for_output(conversion, fd);
    if (!conversion->finished || error_is_set(&conversion->error))
        return 0;
    size_t size = 0;
    *bytes = malloc(conversion->index.count);
    for (ssize_t count = 1; *bytes && count > 0 && size < conversion->index.count;) {
        count = TEMP_FAILURE_RETRY(read(fd, *bytes + size, conversion->index.count - size));
        size += (size_t)MAX(count, 0);
    }
    if (!*bytes)
        error_set_errno(error, "cannot hold the index of %s", conversion->input->path);
    return size;
}

/* False if no child can start. */
static bool convert_in_child(struct shared_conversion *conversion, struct error *error,
                             uint8_t **bytes)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE);
    pid_t child = subprocess_start();
    if (child == 0) {
        close(ends[0]);
        run_child(conversion, ends[1]);
    }
    close(ends[1]);
    if (child > 0 && conversion->store)
        cache_lock_release(conversion->store->lock);
    size_t size = child > 0 ? read_index(conversion, ends[0], error, bytes) : 0;
    close(ends[0]);
    if (child < 0)
        return false;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (!error_is_set(&conversion->error) && (!size || size != conversion->index.count))
        subprocess_describe_failure(status, conversion->input->path, error);
    return true;
}

void *convert_to_memory(const struct object_file *input, const struct convert_options *options,
                        const struct conversion_store *store, struct error *error,
                        struct convert_report *report)
{
    struct shared_conversion *conversion = shared_memory_create(sizeof *conversion);
    conversion->input = input;
    conversion->store = store;
    conversion->options = *options;
    conversion->options.progress = record_progress;
    conversion->options.observe_split_path = record_split_path;
    conversion->options.context = conversion;

    uint8_t *bytes = nullptr;
    if (!convert_in_child(conversion, error, &bytes)) {
        convert_and_store(conversion);
        bytes = conversion->index.items;
    }
    if (error_is_set(&conversion->error))
        error_copy(error, &conversion->error);
    if (error_is_set(error)) {
        free(bytes);
        bytes = nullptr;
    }
    *report = conversion->report;
    shared_memory_destroy(conversion, sizeof *conversion);
    return bytes;
}
