/* Terminated strings from memory_allocate, and ASCII classes that ignore the locale. */
#ifndef SYMDEX_FORMAT_SUPPORT_TEXT_H
#define SYMDEX_FORMAT_SUPPORT_TEXT_H

#include "format/support/memory.h"

#include <stdarg.h>
#include <string.h>

char *string_copy(const char *text);

/* Copies at most `size` bytes. */
char *string_copy_prefix(const char *text, size_t size);

[[gnu::format(printf, 1, 2)]] char *string_format(const char *format, ...);
[[gnu::format(printf, 1, 0)]] char *string_format_list(const char *format, va_list arguments);

/* Appends `parts`, which end with nullptr, to `text`, which may be nullptr and is reallocated. */
char *string_append_parts(char *text, const char *const *parts);

#define STRING_JOIN(...) string_append_parts(nullptr, (const char *const[]){__VA_ARGS__, nullptr})
#define STRING_APPEND(text, ...)                                                                   \
    (*(text) = string_append_parts(*(text), (const char *const[]){__VA_ARGS__, nullptr}))

/* What follows the last slash. */
static inline const char *path_get_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool ascii_is_hex_digit(char c)
{
    return ascii_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static inline bool ascii_is_alphanumeric(char c)
{
    return ascii_is_digit(c) || ascii_is_letter(c);
}

static inline bool ascii_is_identifier(char c)
{
    return ascii_is_alphanumeric(c) || c == '_';
}

static inline char ascii_to_upper(char c)
{
    return (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}

#endif
