#include "tools/commands/common/request_loop.h"

#include "convert/convert.h"
#include "format/support/parallel.h"
#include "tools/support/report.h"
#include "tools/symbolizer/resolve.h"

#include <pthread.h>
#include <unistd.h>

enum {
    BATCH_SIZE = 60 * 1024, /* of responses: it stays in the cache, and fits in a pipe */
    ATTEMPTS_MAX = 3,
    PARALLEL_INPUT_SIZE = 8 * 1024, /* fewer bytes of requests do not pay for starting threads */
    DEFERRED_ARGUMENTS_MAX = 1024,
    CHUNK_LINES =
        4096, /* enough for a sorted batch; the responses to more would not fit CHUNK_SIZE */
    CHUNK_SIZE = 4 * 1024 * 1024, /* of responses that wait for earlier chunks */
};

struct request_loop {
    const struct server *server;
    int count;
    char **arguments;
    struct line_reader reader;
    struct output output;
    bool failed;

    unsigned jobs; /* 0 until a large batch comes */
    VECTOR(struct line) lines;
    size_t chunk_count, next_chunk;
    pthread_mutex_t lock;
    pthread_cond_t chunk_sent;
};

/* Writes and empties a printer's responses, unless an index changed under them. */
static void send_responses(struct request_loop *loop, struct output *responses,
                           const char *overwritten)
{
    if (overwritten && !loop->failed)
        report_error("%s was overwritten while in use; replace an index by renaming", overwritten);
    loop->failed =
        loop->failed || overwritten ||
        !output_write_unbuffered(&loop->output, output_get_text(responses), responses->bytes.count);
    responses->bytes.count = 0;
}

/* ---- Serial ---- */

static void handle_arguments(const struct request_loop *loop)
{
    const struct server *server = loop->server;
    struct printer *printer = server->printer;
    if (printer->in_array)
        output_write_char(&printer->output, '[');
    for (int i = 0; i < loop->count; i++)
        server->handle_request(server->context,
                               &(struct line){.bytes = string_view_create(loop->arguments[i])});
    if (printer->in_array)
        output_write_string(&printer->output, printer->pretty ? "\n]\n" : "]\n");
}

static bool take_request(struct line_reader *reader, struct line *line)
{
    while (line_reader_take(reader, line)) {
        if (!line->continued)
            return true;
    }
    return false;
}

static void collect_hints(const struct request_loop *loop)
{
    struct symbolizer *symbolizer = loop->server->symbolizer;
    struct line_reader reader = loop->reader;
    symbolizer->modules.hints.count = 0;
    for (int i = 0; i < loop->count; i++)
        address_hints_add(&symbolizer->modules.hints, string_view_create(loop->arguments[i]));
    for (struct line line; loop->count == 0 && take_request(&reader, &line);)
        address_hints_add(&symbolizer->modules.hints, line.bytes);
}

/* Returns whether more lines may be waiting. */
static bool handle_batch(struct request_loop *loop)
{
    const struct server *server = loop->server;
    struct output *responses = &server->printer->output;
    const struct line_reader start = loop->reader;
    if (server->symbolizer->may_defer)
        collect_hints(loop);
    for (int attempt = 1;; attempt++) {
        struct line line;
        if (loop->count > 0)
            handle_arguments(loop);
        while (loop->count == 0 && responses->bytes.count < BATCH_SIZE &&
               take_request(&loop->reader, &line))
            server->handle_request(server->context, &line);
        const char *overwritten = symbolizer_poll_overwritten(server->symbolizer);
        if (!server->reopen || attempt == ATTEMPTS_MAX ||
            !(symbolizer_poll_repaired(server->symbolizer) || overwritten)) {
            bool is_full = responses->bytes.count >= BATCH_SIZE;
            send_responses(loop, responses, overwritten);
            return is_full;
        }
        server->reopen(server->context);
        symbolizer_clear_overwritten(server->symbolizer);
        loop->reader = start;
        responses->bytes.count = 0;
    }
}

/* ---- Parallel ---- */

static void send_in_order(struct request_loop *loop, size_t chunk_index, struct output *responses,
                          bool is_last)
{
    pthread_mutex_lock(&loop->lock);
    while (loop->next_chunk != chunk_index)
        pthread_cond_wait(&loop->chunk_sent, &loop->lock);
    send_responses(loop, responses, symbolizer_poll_overwritten(loop->server->symbolizer));
    loop->next_chunk += is_last;
    pthread_mutex_unlock(&loop->lock);
    pthread_cond_broadcast(&loop->chunk_sent);
}

/* Chunks finish in order, so those in progress are consecutive, and no two have the same server. */
static void handle_chunk(void *context, size_t chunk_index)
{
    struct request_loop *loop = context;
    const struct server *server = &loop->server[chunk_index % loop->jobs];
    struct output *responses = &server->printer->output;
    size_t count = loop->lines.count, end = count * (chunk_index + 1) / loop->chunk_count;
    size_t first = count * chunk_index / loop->chunk_count;
    if (server->prepare_chunk)
        server->prepare_chunk(server->context, loop->lines.items + first, end - first);
    for (size_t i = first; i < end; i++) {
        server->handle_request(server->context, &loop->lines.items[i]);
        if (responses->bytes.count >= CHUNK_SIZE)
            send_in_order(loop, chunk_index, responses, false);
    }
    send_in_order(loop, chunk_index, responses, true);
}

static void handle_lines_in_parallel(struct request_loop *loop)
{
    loop->lines.count = 0;
    for (struct line line; take_request(&loop->reader, &line);)
        VECTOR_PUSH(&loop->lines, line);
    loop->next_chunk = 0;
    loop->chunk_count = (loop->lines.count / CHUNK_LINES / loop->jobs + 1) * loop->jobs;
    parallel_for(loop->jobs, loop->chunk_count, handle_chunk, loop);
}

static void handle_lines(struct request_loop *loop, unsigned server_count)
{
    if (loop->server->prepare_batch && !loop->server->prepare_batch(loop->server->context)) {
        loop->failed = true;
        return;
    }
    if (loop->reader.end >= PARALLEL_INPUT_SIZE)
        symbolizer_stop_deferring(loop->server->symbolizer);
    bool is_large = loop->reader.end >= PARALLEL_INPUT_SIZE && server_count > 1;
    if (is_large && loop->jobs == 0) {
        unsigned cores = convert_get_default_jobs();
        loop->jobs = MIN(cores, server_count);
    }
    if (is_large && loop->jobs > 1) {
        handle_lines_in_parallel(loop);
        return;
    }
    while (handle_batch(loop) && !loop->failed)
        continue;
}

bool serve_requests(const struct server *servers, unsigned server_count, int count,
                    char **arguments)
{
    struct request_loop loop = {.server = servers,
                                .count = count,
                                .arguments = arguments,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .chunk_sent = PTHREAD_COND_INITIALIZER};
    output_init(&loop.output, STDOUT_FILENO);
    /* Whether a source file has an MD5 depends on every unit. */
    if (servers->printer->source_lines || count > DEFERRED_ARGUMENTS_MAX)
        symbolizer_stop_deferring(servers->symbolizer);
    if (count > 0) {
        handle_batch(&loop);
    } else {
        line_reader_init(&loop.reader, STDIN_FILENO);
        if (servers->prepare_chunk)
            loop.reader.read_size = LINE_LIMIT;
        while (!loop.failed && line_reader_fill(&loop.reader))
            handle_lines(&loop, server_count);
        loop.failed |= !line_reader_finish(&loop.reader);
    }
    VECTOR_FREE(&loop.lines);
    return output_finish(&loop.output) && !loop.failed;
}
