#include "tools/support/line_reader.h"

#include "format/support/hints.h"
#include "format/support/memory.h"
#include "tools/support/report.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Small enough to stay in the cache, and to leave most of the buffer untouched. */
enum { READ_SIZE = 64 * 1024 };

void line_reader_init(struct line_reader *reader, int descriptor)
{
    *reader = (struct line_reader){
        .descriptor = descriptor, .data = memory_allocate(LINE_LIMIT), .read_size = READ_SIZE};
}

bool line_reader_finish(struct line_reader *reader)
{
    free(reader->data);
    reader->data = nullptr;
    if (reader->error)
        report_error("cannot read the input: %s", strerror(reader->error));
    return !reader->error;
}

bool line_reader_take(struct line_reader *reader, struct line *line)
{
    const char *start = reader->data + reader->start;
    size_t size = reader->end - reader->start;
    const char *newline = memchr(start, '\n', size);
    if (newline)
        size = (size_t)(newline - start) + 1;
    else if (size == 0 || (size < LINE_LIMIT && !reader->ended))
        return false;
    line->bytes = (struct string_view){start, size};
    line->continued = reader->cut;
    line->cut = reader->cut = !newline && !reader->ended;
    reader->start += size;
    return true;
}

bool line_reader_fill(struct line_reader *reader)
{
    reader->end -= reader->start;
    if (reader->start > 0)
        memmove(reader->data, reader->data + reader->start, reader->end);
    reader->start = 0;
    size_t room = LINE_LIMIT - reader->end;
    while (!reader->ended) {
        ssize_t size = read(reader->descriptor, reader->data + reader->end,
                            room < reader->read_size ? room : reader->read_size);
        if (size > 0) {
            reader->end += (size_t)size;
            break;
        }
        if (size < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = reader->descriptor, .events = POLLIN}, 1, -1);
        } else if (size == 0 || errno != EINTR) {
            reader->error = size < 0 ? errno : 0;
            reader->ended = true;
        }
    }
    return reader->end > 0;
}

bool line_reader_read_line(struct line_reader *reader, struct line *line)
{
    while (!line_reader_take(reader, line)) {
        if (!line_reader_fill(reader))
            return false;
    }
    return true;
}

/* The size of the blank that the text starts with (or ends with), or 0. */
static inline size_t measure_white_space(struct string_view span, bool at_end)
{
    /* What editors and web pages add unseen: a byte order mark, no-break and zero-width spaces. */
    static const struct string_view unseen[] = {
        {"\xef\xbb\xbf", 3}, {"\xc2\xa0", 2}, {"\xe2\x80\x8b", 3}};
    if (span.size == 0)
        return 0;
    unsigned char byte = (unsigned char)span.text[at_end ? span.size - 1 : 0];
    if (byte < 0x80)
        return byte == ' ' || (byte >= '\t' && byte <= '\r');
    for (size_t i = 0; i < ARRAY_SIZE(unseen); i++) {
        size_t size = unseen[i].size;
        if (size <= span.size &&
            memcmp(span.text + (at_end ? span.size - size : 0), unseen[i].text, size) == 0)
            return size;
    }
    return 0;
}

struct string_view string_view_trim(struct string_view span)
{
    for (size_t size; (size = measure_white_space(span, false)) > 0; span.size -= size)
        span.text += size;
    for (size_t size; (size = measure_white_space(span, true)) > 0;)
        span.size -= size;
    return span;
}

struct string_view string_view_take_until(struct string_view span, const char *delimiters)
{
    for (; *delimiters; delimiters++) {
        const char *stop = memchr(span.text, *delimiters, span.size);
        if (stop)
            span.size = (size_t)(stop - span.text);
    }
    return span;
}

char *string_view_terminate(struct string_view span, struct output *buffer)
{
    buffer->bytes.count = 0;
    output_write_bytes(buffer, span.text, span.size);
    return output_terminate(buffer);
}
