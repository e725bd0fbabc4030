/* The loop that `lookup` and the dialects share: it reads requests, and writes their responses in
 * order. */
#ifndef SYMDEX_TOOLS_COMMANDS_COMMON_REQUEST_LOOP_H
#define SYMDEX_TOOLS_COMMANDS_COMMON_REQUEST_LOOP_H

#include "tools/print/response.h"
#include "tools/symbolizer/symbolizer.h"

struct server {
    struct symbolizer *symbolizer;
    struct printer *printer;
    /* Prints the response to a line or an argument. Of an overlong line it gets the start, cut. */
    void (*handle_request)(void *context, const struct line *request);
    /* Closes every module, after one was overwritten or repaired. If this is nullptr, the first is
     * an error. */
    void (*reopen)(void *context);
    void *context;
    /* Optional, and only the first server's: called after each read of standard input, while no
     * request is in progress. Returns false, after reporting an error, to end the loop. */
    bool (*prepare_batch)(void *context);
    /* Optional, with several servers: told the lines that handle_request will get next. */
    void (*prepare_chunk)(void *context, const struct line *lines, size_t count);
};

/* Handles the requests in `arguments`, or if `count` is 0, those on standard input. Responses go
 * out before any read that may block, and only once it is certain that their indexes did not change
 * under them. Returns false, after reporting the error, if it stopped before the end of the input.
 *
 * Given several servers, which must share nothing that changes and cannot reopen, it spreads large
 * batches over as many cores. The responses keep their order. */
bool serve_requests(const struct server *servers, unsigned server_count, int count,
                    char **arguments);

/* As much of a request as is worth repeating in a message. */
static inline struct string_view request_get_excerpt(struct string_view request)
{
    return (struct string_view){request.text, MIN(request.size, 200)};
}

#endif
