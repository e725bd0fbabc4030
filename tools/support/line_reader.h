/*
 * Lines from a descriptor. A client on a pipe waits for its response with the pipe still open, so
 * output must be flushed before any read that may block. Flushing more often slows batch input.
 */
#ifndef SYMDEX_TOOLS_SUPPORT_LINE_READER_H
#define SYMDEX_TOOLS_SUPPORT_LINE_READER_H

#include "format/support/string_view.h"
#include "tools/support/output.h"

/* Memory stays bounded: a longer line comes in pieces. */
enum { LINE_LIMIT = 1024 * 1024 };

/* Valid until the reader next reads. */
struct line {
    struct string_view bytes; /* as they came, with the "\n" if there was one */
    bool cut;                 /* LINE_LIMIT bytes of a line that goes on */
    bool continued;           /* the piece before this one was cut */
};

struct line_reader {
    int descriptor;
    int error; /* errno of a failed read */
    char *data;
    size_t read_size;  /* the most that one read asks for; the caller may raise it */
    size_t start, end; /* the bytes read and not yet taken */
    bool ended, cut;
};

void line_reader_init(struct line_reader *reader, int descriptor);

/* Frees the buffer. After a failed read, says so on standard error and returns false. */
bool line_reader_finish(struct line_reader *reader);

/* The next line. False at the end of the input, or once a read has failed. */
bool line_reader_read_line(struct line_reader *reader, struct line *line);

/* The two steps of line_reader_read_line: take a line that has arrived, and when there is none,
 * read more. line_reader_fill returns false once everything has been taken. */
bool line_reader_take(struct line_reader *reader, struct line *line);
bool line_reader_fill(struct line_reader *reader);

/* Without white space and byte order marks at its ends. */
struct string_view string_view_trim(struct string_view span);

/* Without its first `count` bytes. */
static inline struct string_view string_view_drop(struct string_view span, size_t count)
{
    return (struct string_view){span.text + count, span.size - count};
}

/* Takes `prefix` off the start, if it is there. */
static inline bool string_view_skip_prefix(struct string_view *span, const char *prefix)
{
    size_t size = strlen(prefix);
    if (span->size < size || memcmp(span->text, prefix, size) != 0)
        return false;
    *span = string_view_drop(*span, size);
    return true;
}

/* The start of the text, up to its first byte that is among `delimiters`. */
struct string_view string_view_take_until(struct string_view span, const char *delimiters);

/* The text as a C string in `buffer`, an output in memory whose contents it replaces. */
char *string_view_terminate(struct string_view span, struct output *buffer);

#endif
