#include "tools/commands/filter/log_input.h"

#include "tools/support/progress.h"

#include <poll.h>
#include <sys/param.h>

/* Leaves three quarters of the buffer for reading ahead. A single longer line is a batch too. */
enum { BATCH_SIZE_MAX = LINE_LIMIT / 4 };

static constexpr int IDLE_TIMEOUT_MILLISECONDS = 100;
static constexpr double TOTAL_TIMEOUT_SECONDS = 0.5;

bool log_input_read_more(struct log_input *input)
{
    struct line_reader *reader = &input->reader;
    if (reader->ended || reader->end == LINE_LIMIT)
        return false;
    int timeout = clock_get_seconds() < input->deadline ? IDLE_TIMEOUT_MILLISECONDS : 0;
    if (poll(&(struct pollfd){.fd = reader->descriptor, .events = POLLIN}, 1, timeout) <= 0) {
        input->deadline = 0;
        return false;
    }
    line_reader_fill(reader);
    return true;
}

/* The position after the last LF of [start, end), or `start`. */
static const char *find_last_line_start(const char *start, const char *end)
{
    const char *newline = memrchr(start, '\n', (size_t)(end - start));
    return newline ? newline + 1 : start;
}

struct scan log_input_get_lines(const struct log_input *input, uint64_t log_offset)
{
    const struct line_reader *reader = &input->reader;
    const char *start = reader->data + (log_offset - input->buffer_offset);
    const char *end = reader->data + reader->end;
    return (struct scan){start, reader->ended ? end : find_last_line_start(start, end)};
}

/* The start of the first line that has an anchor in the last `gap_size` bytes of `lines`, or in the
 * last line. lines.end if there is none, so that no trace can continue past `lines`. */
static const char *find_trailing_anchor(const struct log_input *input, struct scan lines,
                                        size_t gap_size)
{
    const char *start =
        find_last_line_start(lines.start, lines.end - MIN(gap_size, scan_get_size(lines)));
    const char *anchor = input->find_anchor(start, lines.end);
    return anchor < lines.end ? find_last_line_start(start, anchor) : lines.end;
}

/* The last line start in the last eighth of a batch with no anchor within `gap_size`, or nullptr.
 */
static const char *find_gap(const struct log_input *input, struct scan lines, size_t gap_size)
{
    while (scan_get_size(lines) > BATCH_SIZE_MAX - BATCH_SIZE_MAX / 8) {
        const char *line = find_trailing_anchor(input, lines, gap_size);
        if (line == lines.end)
            return line;
        lines.end = line;
    }
    return nullptr;
}

/* The end of the batch in `lines`, which exceed BATCH_SIZE_MAX. */
static const char *find_batch_end(const struct log_input *input, struct scan lines)
{
    const char *limit = find_last_line_start(lines.start, lines.start + BATCH_SIZE_MAX);
    if (limit == lines.start) {
        const char *newline = memchr(lines.start, '\n', scan_get_size(lines));
        return newline ? newline + 1 : lines.end;
    }
    lines.end = limit;
    const char *gap = find_gap(input, lines, TRACE_GAP_MAX);
    gap = gap ? gap : find_gap(input, lines, 1);
    return gap ? gap : limit;
}

struct scan log_input_read_batch(struct log_input *input)
{
    struct line_reader *reader = &input->reader;
    input->buffer_offset += reader->start;
    if (input->has_pending_lines) {
        reader->end -= reader->start;
        memmove(reader->data, reader->data + reader->start, reader->end);
        reader->start = 0;
    } else {
        line_reader_fill(reader);
    }
    input->deadline = clock_get_seconds() + TOTAL_TIMEOUT_SECONDS;
    struct scan lines;
    do
        lines = log_input_get_lines(input, input->buffer_offset);
    while (scan_get_size(lines) <= BATCH_SIZE_MAX &&
           find_trailing_anchor(input, lines, TRACE_GAP_MAX) < lines.end &&
           log_input_read_more(input));
    if (scan_get_size(lines) > BATCH_SIZE_MAX)
        lines.end = find_batch_end(input, lines);
    return lines;
}

bool find_enclosing_line(const char *position, const char *text_end, const char **newline,
                         struct scan *line)
{
    const char *start = find_last_line_start(line->end, position);
    const char *carriage_return = memrchr(start, '\r', (size_t)(position - start));
    line->start = carriage_return ? carriage_return + 1 : start;
    if (*newline <= position) {
        const char *found = memchr(position, '\n', (size_t)(text_end - position));
        *newline = found ? found : text_end;
    }
    const char *end = memchr(position, '\r', (size_t)(*newline - position));
    line->end = end ? end : *newline;
    return end && end + 1 == *newline && *newline < text_end;
}
