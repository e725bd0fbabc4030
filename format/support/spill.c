#include "format/support/spill.h"

#include "format/support/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct spill_page {
    uint8_t *bytes; /* nullptr once it is in the file */
    size_t size;
    uint64_t file_offset;
    TAILQ_ENTRY(spill_page) link;
};

static struct spill_pool *get_current_pool(void)
{
    const struct scope *scope = scope_get_current();
    return scope ? scope->reclaim_context : nullptr;
}

static bool write_page(struct spill_pool *pool, struct spill_page *page)
{
    if (pool->fd < 0)
        pool->fd = open(pool->directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (pool->fd < 0 || !file_write_all(pool->fd, page->bytes, page->size))
        return error_set_errno(pool->scope->error,
                               "%s: past the memory ceiling, cannot write a temporary file in %s "
                               "(set TMPDIR to use another directory)",
                               pool->scope->subject, pool->directory);
    page->file_offset = pool->file_size;
    pool->file_size += page->size;
    return true;
}

/* Frees a spare page, or else spills the oldest. */
static bool reclaim_page(void *context)
{
    struct spill_pool *pool = context;
    pthread_mutex_lock(&pool->mutex);
    struct spill_page *page = TAILQ_FIRST(&pool->resident_pages);
    uint8_t *freed = nullptr;
    if (pool->spare_count) {
        freed = pool->spare_pages[--pool->spare_count];
    } else if (page && !pool->scope->is_aborted && write_page(pool, page)) {
        TAILQ_REMOVE(&pool->resident_pages, page, link);
        freed = page->bytes;
        page->bytes = nullptr;
    }
    memory_free(freed);
    pthread_mutex_unlock(&pool->mutex);
    return freed;
}

void spill_pool_open(struct spill_pool *pool, struct scope *scope, const char *directory)
{
    *pool = (struct spill_pool){
        .scope = scope, .directory = directory, .mutex = PTHREAD_MUTEX_INITIALIZER, .fd = -1};
    TAILQ_INIT(&pool->resident_pages);
    scope->reclaim = reclaim_page;
    scope->reclaim_context = pool;
}

void spill_pool_close(struct spill_pool *pool)
{
    if (pool->fd >= 0)
        close(pool->fd);
    pool->fd = -1;
}

/* A spare page has been touched already, which saves its page faults. */
static uint8_t *allocate_page_bytes(struct spill_pool *pool)
{
    if (pool) {
        HOLD_MUTEX(&pool->mutex);
        if (pool->spare_count)
            return pool->spare_pages[--pool->spare_count];
    }
    return memory_allocate(SPILL_PAGE_SIZE);
}

static void free_page(struct spill_pool *pool, struct spill_page *page)
{
    if (pool) {
        pthread_mutex_lock(&pool->mutex);
        if (page->bytes)
            TAILQ_REMOVE(&pool->resident_pages, page, link);
        if (page->bytes && page->size == SPILL_PAGE_SIZE &&
            pool->spare_count < SPILL_SPARE_PAGES_MAX) {
            pool->spare_pages[pool->spare_count++] = page->bytes;
            page->bytes = nullptr;
        }
        pthread_mutex_unlock(&pool->mutex);
    }
    memory_free(page->bytes);
    memory_free(page);
}

/* Takes over `bytes`. */
static void add_page(struct spill_buffer *buffer, uint8_t *bytes, size_t size)
{
    struct spill_pool *pool = get_current_pool();
    struct spill_page *page = ALLOCATE(struct spill_page, 1);
    *page = (struct spill_page){.size = size};
    page->bytes = bytes;
    VECTOR_PUSH(&buffer->pages, page);
    if (pool) {
        HOLD_MUTEX(&pool->mutex);
        TAILQ_INSERT_TAIL(&pool->resident_pages, page, link);
    }
}

void spill_buffer_append(struct spill_buffer *buffer, const void *bytes, size_t size)
{
    enum { SMALL_TAIL_SIZE = 4096 };
    byte_vector *tail = &buffer->tail;
    buffer->size += size;
    for (const uint8_t *next = bytes; size;) {
        size_t part = MIN(size, SPILL_PAGE_SIZE - tail->count);
        if (tail->count + part > tail->capacity) {
            bool is_small = !buffer->pages.count && tail->count + part <= SMALL_TAIL_SIZE;
            uint8_t *room = is_small ? memory_allocate(SMALL_TAIL_SIZE)
                                     : allocate_page_bytes(get_current_pool());
            if (tail->count)
                memcpy(room, tail->items, tail->count);
            memory_free(tail->items);
            *tail = (byte_vector){room, tail->count, is_small ? SMALL_TAIL_SIZE : SPILL_PAGE_SIZE};
        }
        memcpy(tail->items + tail->count, next, part);
        tail->count += part;
        next += part;
        size -= part;
        if (tail->count == SPILL_PAGE_SIZE) {
            add_page(buffer, tail->items, SPILL_PAGE_SIZE);
            *tail = (byte_vector){};
        }
    }
}

void spill_buffer_finish(struct spill_buffer *buffer)
{
    if (buffer->tail.count)
        add_page(buffer, memory_copy(buffer->tail.items, buffer->tail.count), buffer->tail.count);
    struct spill_pool *pool = get_current_pool();
    if (pool && buffer->tail.capacity == SPILL_PAGE_SIZE) {
        HOLD_MUTEX(&pool->mutex);
        if (pool->spare_count < SPILL_SPARE_PAGES_MAX) {
            pool->spare_pages[pool->spare_count++] = buffer->tail.items;
            buffer->tail.items = nullptr;
        }
    }
    VECTOR_FREE(&buffer->tail);
}

static void read_page(const struct spill_page *page, size_t offset, size_t size, void *bytes)
{
    struct spill_pool *pool = get_current_pool();
    if (!pool) {
        memcpy(bytes, page->bytes + offset, size);
        return;
    }
    {
        HOLD_MUTEX(&pool->mutex);
        if (page->bytes) {
            memcpy(bytes, page->bytes + offset, size);
            return;
        }
    }
    errno = EIO;
    if (file_read_at(pool->fd, bytes, size, page->file_offset + offset) != (ssize_t)size) {
        error_set_errno(pool->scope->error, "%s: cannot read the temporary file in %s",
                        pool->scope->subject, pool->directory);
        scope_abort();
    }
}

void spill_buffer_read(const void *buffer, uint64_t offset, size_t size, void *bytes)
{
    const struct spill_buffer *source = buffer;
    for (uint8_t *next = bytes; size;) {
        size_t page_index = offset / SPILL_PAGE_SIZE;
        size_t start = offset % SPILL_PAGE_SIZE;
        size_t part = MIN(size, SPILL_PAGE_SIZE - start);
        if (page_index < source->pages.count)
            read_page(source->pages.items[page_index], start, part, next);
        else
            memcpy(next, source->tail.items + start, part);
        next += part;
        offset += part;
        size -= part;
    }
}

void spill_buffer_release(struct spill_buffer *buffer, uint64_t offset)
{
    size_t end = MIN(offset / SPILL_PAGE_SIZE, buffer->pages.count);
    while (buffer->released_count < end)
        free_page(get_current_pool(), buffer->pages.items[buffer->released_count++]);
}

void spill_buffer_free(struct spill_buffer *buffer)
{
    spill_buffer_release(buffer, UINT64_MAX);
    memory_free((void *)buffer->pages.items);
    memory_free(buffer->tail.items);
    *buffer = (struct spill_buffer){};
}

void spill_buffer_move(struct spill_buffer *buffer, struct spill_buffer *source)
{
    uint8_t chunk[16 << 10];
    for (uint64_t offset = 0; offset < source->size; offset += sizeof chunk) {
        size_t size = MIN(source->size - offset, sizeof chunk);
        spill_buffer_read(source, offset, size, chunk);
        spill_buffer_release(source, offset + size);
        spill_buffer_append(buffer, chunk, size);
    }
    spill_buffer_free(source);
}

void *spill_buffer_load_items(const struct spill_buffer *buffer, uint64_t *offset, void *items,
                              size_t *count, size_t *capacity, size_t item_size)
{
    size_t item_count = 0;
    spill_buffer_read(buffer, *offset, sizeof item_count, &item_count);
    if (item_count >= *capacity)
        items = vector_grow(items, capacity, item_count + 1, item_size);
    spill_buffer_read(buffer, *offset + sizeof item_count, item_count * item_size, items);
    *offset += sizeof item_count + item_count * item_size;
    *count = item_count;
    return items;
}
