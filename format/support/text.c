#include "format/support/text.h"

#include <stdio.h>

char *string_copy(const char *text)
{
    return memory_copy(text, strlen(text) + 1);
}

char *string_copy_prefix(const char *text, size_t size)
{
    size = strnlen(text, size);
    return memcpy(memory_allocate_zeroed(size + 1, 1), text, size);
}

char *string_format_list(const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int size = vsnprintf(nullptr, 0, format, copy);
    va_end(copy);
    if (size < 0)
        memory_fail(strlen(format));
    char *text = memory_allocate((size_t)size + 1);
    vsnprintf(text, (size_t)size + 1, format, arguments);
    return text;
}

char *string_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = string_format_list(format, arguments);
    va_end(arguments);
    return text;
}

char *string_append_parts(char *text, const char *const *parts)
{
    size_t old_size = text ? strlen(text) : 0;
    size_t size = old_size;
    for (const char *const *part = parts; *part; part++)
        size += strlen(*part);
    text = memory_reallocate(text, size + 1);
    text[old_size] = '\0';
    for (char *end = text + old_size; *parts; parts++)
        end = stpcpy(end, *parts);
    return text;
}
