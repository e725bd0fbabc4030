/*
 * The input of the filter, in batches of whole lines.
 *
 * A batch ends outside a trace where it can, because a trace is validated as a whole. The rest of
 * the buffer is for reading ahead, which never moves the bytes of the batch. On a pipe, all the
 * waiting for one batch is bounded by a timeout.
 */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_LOG_INPUT_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_LOG_INPUT_H

#include "tools/support/line_reader.h"
#include "tools/support/scan.h"

/* The most bytes of other lines between two frames of one trace. */
enum { TRACE_GAP_MAX = 8192 };

/* Returns the first position in [position, end) at which a frame or a mapping may be, or `end`. */
typedef const char *anchor_finder(const char *position, const char *end);

struct log_input {
    anchor_finder *find_anchor;
    struct line_reader reader;
    uint64_t buffer_offset; /* the offset in the log of reader.data[0] */
    double deadline;        /* of waiting in this batch, by clock_get_seconds */
    bool has_pending_lines; /* the buffer holds whole lines after the batch */
};

/* Drops the bytes before reader.start, and returns the next batch, which starts the buffer. Blocks
 * only if the buffer has no whole line. The batch is empty if the read completes none. */
struct scan log_input_read_batch(struct log_input *input);

/* Appends to the buffer. False if it is full, after the end of the input, or after a timeout. */
bool log_input_read_more(struct log_input *input);

/* The buffered whole lines from the offset `log_offset` on. */
struct scan log_input_get_lines(const struct log_input *input, uint64_t log_offset);

static inline uint64_t log_input_get_offset(const struct log_input *input, const char *position)
{
    return input->buffer_offset + (uint64_t)(position - input->reader.data);
}

/* Moves `line` forward to the line that holds `position`, without its ending, and returns whether
 * that is CRLF. A lone CR ends a line too, as on a serial console. `newline` caches the first LF
 * not before line->end, so that no byte is searched twice. */
bool find_enclosing_line(const char *position, const char *text_end, const char **newline,
                         struct scan *line);

#endif
