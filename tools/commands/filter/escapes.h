/* Colour codes and escaped newlines, which delimit a frame although they may end with a letter. */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_ESCAPES_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_ESCAPES_H

#include "tools/support/scan.h"

#define RSYSLOG_NEWLINE "#012"
#define NO_BREAK_SPACE "\xc2\xa0"

static inline bool is_color_parameter(char character)
{
    return ascii_is_digit(character) || character == ';';
}

/* A colour code, raw or in JSON. grep follows each of its own with one that ends in K. */
static inline bool scan_color(struct scan *scan)
{
    struct scan rest = *scan;
    if (!scan_text(&rest, "\033[") && !scan_text(&rest, "\\u001b["))
        return false;
    scan_while(&rest, is_color_parameter);
    if (!scan_text(&rest, "m") && !scan_text(&rest, "K"))
        return false;
    *scan = rest;
    return true;
}

/* With a colour code, a byte order mark, or the newline of a trace that JSON or rsyslog has made
 * one line of. */
static inline bool ends_with_escape(struct scan text)
{
    if (scan_back_text(&text, "m") || scan_back_text(&text, "K")) {
        scan_back_while(&text, is_color_parameter);
        return scan_back_text(&text, "\033[") || scan_back_text(&text, "\\u001b[");
    }
    return scan_back_text(&text, "\\n") || scan_back_text(&text, "\\r") ||
           scan_back_text(&text, "\\t") || scan_back_text(&text, RSYSLOG_NEWLINE) ||
           scan_back_text(&text, "\xef\xbb\xbf");
}

/* Whether what follows the text would go on with a word of such characters. */
static inline bool ends_in_word(struct scan text, bool (*predicate)(char))
{
    return scan_get_size(text) > 0 && predicate(text.end[-1]) && !ends_with_escape(text);
}

/* As scan_back_while, but no further than an escape. */
static inline struct string_view scan_back_word(struct scan *scan, bool (*predicate)(char))
{
    const char *end = scan->end;
    while (ends_in_word(*scan, predicate))
        scan->end--;
    return scan_get_view((struct scan){scan->end, end});
}

/* Whether the text starts with what ends a message: a colour code, the end of a JSON string, or a
 * newline in one or from rsyslog. */
static inline bool starts_with_escape(struct scan text)
{
    return scan_text(&text, "\\") || scan_text(&text, "\"") || scan_text(&text, "\033") ||
           scan_text(&text, RSYSLOG_NEWLINE);
}

/* As scan_while, but no further than an escape. */
static inline struct string_view scan_word(struct scan *scan, bool (*predicate)(char))
{
    const char *start = scan->start;
    while (scan->start < scan->end && predicate(*scan->start) && !starts_with_escape(*scan))
        scan->start++;
    return scan_get_view((struct scan){start, scan->start});
}

#endif
