/* A scanner that consumes a string_view from either end. A failed match consumes nothing. */
#ifndef SYMDEX_TOOLS_SUPPORT_SCAN_H
#define SYMDEX_TOOLS_SUPPORT_SCAN_H

#include "format/support/text.h"
#include "tools/support/number.h"

/* What is left to read. The scan_* steps take from its start, the scan_back_* steps from its end.
 */
struct scan {
    const char *start, *end;
};

static inline size_t scan_get_size(struct scan scan)
{
    return (size_t)(scan.end - scan.start);
}

static inline struct string_view scan_get_view(struct scan scan)
{
    return (struct string_view){scan.start, scan_get_size(scan)};
}

static inline struct scan scan_create(struct string_view span)
{
    return (struct scan){span.text, span.text + span.size};
}

static inline bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static inline bool is_not_blank(char character)
{
    return !is_blank(character);
}

static inline bool scan_text(struct scan *scan, const char *text)
{
    size_t size = strlen(text);
    bool found = scan_get_size(*scan) >= size && memcmp(scan->start, text, size) == 0;
    scan->start += found ? size : 0;
    return found;
}

static inline bool scan_back_text(struct scan *scan, const char *text)
{
    size_t size = strlen(text);
    bool found = scan_get_size(*scan) >= size && memcmp(scan->end - size, text, size) == 0;
    scan->end -= found ? size : 0;
    return found;
}

/* Takes the longest run of characters that pass a test. */
static inline struct string_view scan_while(struct scan *scan, bool (*predicate)(char))
{
    const char *start = scan->start;
    while (scan->start < scan->end && predicate(*scan->start))
        scan->start++;
    return scan_get_view((struct scan){start, scan->start});
}

static inline struct string_view scan_back_while(struct scan *scan, bool (*predicate)(char))
{
    const char *end = scan->end;
    while (scan->start < scan->end && predicate(scan->end[-1]))
        scan->end--;
    return scan_get_view((struct scan){scan->end, end});
}

static inline bool scan_blanks(struct scan *scan)
{
    return scan_while(scan, is_blank).size > 0;
}

static inline bool scan_back_blanks(struct scan *scan)
{
    return scan_back_while(scan, is_blank).size > 0;
}

static inline bool scan_number(struct scan *scan, unsigned radix, uint64_t *value)
{
    size_t size = number_scan(scan_get_view(*scan), radix, value);
    scan->start += size;
    return size > 0;
}

/* Hex, with or without 0x. */
static inline bool scan_hex(struct scan *scan, uint64_t *value)
{
    struct scan digits = *scan;
    if (!scan_text(&digits, "0x"))
        scan_text(&digits, "0X");
    if (!scan_number(&digits, 16, value))
        return false;
    *scan = digits;
    return true;
}

/* Where the text first occurs, or nullptr. */
static inline const char *scan_find(struct scan scan, const char *text)
{
    return memmem(scan.start, scan_get_size(scan), text, strlen(text));
}

static inline bool string_view_equals_string(struct string_view span, const char *text)
{
    return span.size == strlen(text) && memcmp(span.text, text, span.size) == 0;
}

#endif
