/* Borrowed bytes of text, which need not be terminated. */
#ifndef SYMDEX_FORMAT_SUPPORT_STRING_VIEW_H
#define SYMDEX_FORMAT_SUPPORT_STRING_VIEW_H

#include <string.h>

struct string_view {
    const char *text;
    size_t size;
};

static inline struct string_view string_view_create(const char *text)
{
    return (struct string_view){text, strlen(text)};
}

/* The size of the longest common prefix. */
static inline size_t string_view_count_shared(struct string_view left, struct string_view right)
{
    size_t limit = left.size < right.size ? left.size : right.size;
    size_t size = 0;
    while (size + 8 <= limit && memcmp(left.text + size, right.text + size, 8) == 0)
        size += 8;
    while (size < limit && left.text[size] == right.text[size])
        size++;
    return size;
}

static inline bool string_view_equals(struct string_view left, struct string_view right)
{
    return left.size == right.size && (!left.size || memcmp(left.text, right.text, left.size) == 0);
}

#endif
