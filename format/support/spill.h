/*
 * Bulk data that leaves memory under pressure.
 *
 * A spill buffer is an append-only sequence of bytes, in pages. Its finished pages stay in memory
 * until the scope reaches its limit. The pool then moves the oldest to one unnamed temporary file.
 * Readers get copies, so they cannot tell, and a conversion that fits never opens the file.
 */
#ifndef SYMDEX_FORMAT_SUPPORT_SPILL_H
#define SYMDEX_FORMAT_SUPPORT_SPILL_H

#include "format/support/scope.h"
#include "format/support/window.h"

#include <sys/queue.h>

enum { SPILL_PAGE_SIZE = 64 << 10, SPILL_SPARE_PAGES_MAX = 8 };

struct spill_pool {
    struct scope *scope;
    const char *directory;
    pthread_mutex_t mutex; /* guards the rest and every page; nothing is allocated under it */
    int fd;                /* -1 until the first page is spilled */
    uint64_t file_size;
    TAILQ_HEAD(, spill_page) resident_pages; /* oldest first */
    uint8_t *spare_pages[SPILL_SPARE_PAGES_MAX];
    size_t spare_count;
};

/* Makes `pool` the one that `scope` reclaims from. Close it after the scope's threads have left. */
void spill_pool_open(struct spill_pool *pool, struct scope *scope, const char *directory);
void spill_pool_close(struct spill_pool *pool);

/* Start from `= {}`. It uses the current scope's pool; outside a scope it stays in memory. One
 * thread appends, and any may read while none does. */
struct spill_buffer {
    VECTOR(struct spill_page *) pages; /* all but the last are full */
    byte_vector tail;                  /* the bytes after them */
    uint64_t size;
    size_t released_count; /* of the first pages, which are gone */
};

void spill_buffer_append(struct spill_buffer *buffer, const void *bytes, size_t size);

/* Ends the appending, so that the last bytes can be spilled too. */
void spill_buffer_finish(struct spill_buffer *buffer);

/* The bytes must be in the buffer, and not released. */
void spill_buffer_read(const void *buffer, uint64_t offset, size_t size, void *bytes);

static inline struct cursor spill_buffer_peek(const struct spill_buffer *buffer,
                                              struct window *window, uint64_t offset, size_t size)
{
    return window_peek(window, spill_buffer_read, buffer, buffer->size, offset, size);
}

/* Frees the pages that end at or before `offset`. */
void spill_buffer_release(struct spill_buffer *buffer, uint64_t offset);
void spill_buffer_free(struct spill_buffer *buffer);

/* Appends all of `source` to `buffer`, and frees it. */
void spill_buffer_move(struct spill_buffer *buffer, struct spill_buffer *source);

/* Appends a vector's count and items, and empties the vector. */
#define SPILL_STORE_VECTOR(buffer, vector)                                                         \
    (spill_buffer_append(buffer, &(vector)->count, sizeof(size_t)),                                \
     spill_buffer_append(buffer, (vector)->items, (vector)->count * sizeof *(vector)->items),      \
     (void)((vector)->count = 0))

/* Replaces a vector's items with those stored at `*offset`, and advances that. */
#define SPILL_LOAD_VECTOR(buffer, offset, vector)                                                  \
    ((vector)->items = spill_buffer_load_items(buffer, offset, (vector)->items, &(vector)->count,  \
                                               &(vector)->capacity, sizeof *(vector)->items))

void *spill_buffer_load_items(const struct spill_buffer *buffer, uint64_t *offset, void *items,
                              size_t *count, size_t *capacity, size_t item_size);

#endif
