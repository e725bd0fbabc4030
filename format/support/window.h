/* A buffered range of a larger sequence of bytes, for reads that cluster. */
#ifndef SYMDEX_FORMAT_SUPPORT_WINDOW_H
#define SYMDEX_FORMAT_SUPPORT_WINDOW_H

#include "format/support/cursor.h"
#include "format/support/vector.h"

/* Start from `= {}`, use it for one source, and free `bytes`. */
struct window {
    byte_vector bytes;
    uint64_t offset;  /* of bytes.items[0] in the source */
    size_t read_size; /* the least that a miss reads; 0 means 8 KiB */
};

typedef void window_reader(const void *source, uint64_t offset, size_t size, void *bytes);

/* A cursor over at least `size` bytes from `offset` of a source, or over all that it has from
 * there. The cursor has failed if `offset` is past the end, and lasts until the window's next use.
 */
static inline struct cursor window_peek(struct window *window, window_reader *read,
                                        const void *source, uint64_t source_size, uint64_t offset,
                                        size_t size)
{
    if (UNLIKELY(offset > source_size)) {
        struct cursor empty = cursor_create(nullptr, 0, false);
        cursor_fail(&empty);
        return empty;
    }
    size = MIN(size, source_size - offset);
    if (UNLIKELY(offset < window->offset || offset + size > window->offset + window->bytes.count)) {
        /* Doubling keeps requests that grow from one offset linear. */
        size_t read_size = offset == window->offset ? MAX(size, 2 * window->bytes.count) : size;
        read_size = MAX(read_size, window->read_size ? window->read_size : 8 << 10);
        read_size = MIN(read_size, source_size - offset);
        window->bytes.count = 0;
        read(source, offset, read_size, VECTOR_RESERVE(&window->bytes, read_size));
        window->bytes.count = read_size;
        window->offset = offset;
    }
    size_t skipped = offset - window->offset;
    return cursor_create(window->bytes.count ? window->bytes.items + skipped : nullptr,
                         window->bytes.count - skipped, false);
}

#endif
