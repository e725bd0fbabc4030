/* A public options struct starts with its own size, so that a later release can append fields. */
#ifndef SYMDEX_FORMAT_SUPPORT_SIZED_STRUCT_H
#define SYMDEX_FORMAT_SUPPORT_SIZED_STRUCT_H

#include <stdint.h>
#include <string.h>

/* Copies `source`, which may be nullptr or of any release's size, to `size` bytes at `copy`. Absent
 * fields are zero. Returns nullptr, or an error message that follows the name of the struct. */
static inline const char *sized_struct_read(const void *source, size_t size, void *copy)
{
    memset(copy, 0, size);
    if (source) {
        size_t source_size = *(const size_t *)source;
        if (source_size < sizeof source_size)
            return ".size is not set";
        for (size_t i = size; i < source_size; i++)
            if (((const uint8_t *)source)[i])
                return " sets a field that needs a newer library";
        memcpy(copy, source, source_size < size ? source_size : size);
    }
    memcpy(copy, &size, sizeof size);
    return nullptr;
}

#endif
