#include "format/index/image.h"

#include "format/support/file_io.h"
#include "format/support/pages.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <xxhash.h>

static uint64_t get_min_size(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

bool image_init(struct image *image, const uint8_t *bytes, uint64_t content_size,
                uint64_t content_hash)
{
    image->bytes = bytes;
    image->content_size = content_size;
    image->content_hash = content_hash;
    image->chunk_states = calloc(count_chunks(content_size), sizeof *image->chunk_states);
    return image->chunk_states;
}

void image_deinit(struct image *image)
{
    free((void *)image->chunk_states);
}

uint32_t hash_chunk(const uint8_t *chunk_bytes, uint64_t content_size, uint64_t content_hash,
                    uint64_t chunk)
{
    size_t size = get_min_size(content_size - chunk * CHUNK_SIZE, CHUNK_SIZE);
    return (uint32_t)XXH3_64bits_withSeed(chunk_bytes, size, content_hash + chunk);
}

uint32_t compute_chunk_checksum(const uint8_t *content, uint64_t content_size,
                                uint64_t content_hash, uint64_t chunk)
{
    return hash_chunk(content + chunk * CHUNK_SIZE, content_size, content_hash, chunk);
}

static bool is_chunk_verified(const struct image *image, uint64_t chunk)
{
    return atomic_load_explicit(&image->chunk_states[chunk], memory_order_acquire) !=
           CHUNK_UNVERIFIED;
}

/* Reads `size` bytes at `offset` of the index. The end of the file is EIO. */
static bool read_exactly(const struct image_loader *loader, uint64_t offset, size_t size,
                         uint8_t *bytes)
{
    ssize_t count = file_read_at(loader->fd, bytes, size, loader->file_offset + offset);
    if (count >= 0 && (size_t)count < size)
        errno = EIO;
    return (size_t)count == size;
}

bool image_load_header(const struct image_loader *loader, uint64_t size)
{
    const uint64_t stored_chunk_size = CHUNK_SIZE + CHECKSUM_SIZE;
    uint64_t content_size =
        size - (size + stored_chunk_size - 1) / stored_chunk_size * CHECKSUM_SIZE;
    if (size <= stored_chunk_size)
        return read_exactly(loader, 0, size, loader->destination);
    return read_exactly(loader, 0, CHUNK_SIZE, loader->destination) &&
           read_exactly(loader, content_size, CHECKSUM_SIZE, loader->destination + content_size);
}

/* Threads that load one chunk at once do not wait for each other, so one may store it while a third
 * reads it. They store the same checked bytes, and `volatile` rules out any intermediate value. */
[[gnu::no_sanitize("thread")]]
static void store_chunk(void *destination, const void *source)
{
    typedef uint8_t vector [[gnu::vector_size(16), gnu::may_alias]];
#pragma GCC unroll 8
    for (size_t i = 0; i < CHUNK_SIZE / sizeof(vector); i++)
        ((volatile vector *)destination)[i] = ((const vector *)source)[i];
}

/* Reads chunks [first, first + count) into `buffer`, and stores those that match their checksum. */
static void load_chunks(const struct image *image, uint64_t first, uint64_t count, uint8_t *buffer)
{
    const struct image_loader *loader = image->loader;
    uint8_t checksums[CHUNKS_PER_READ * CHECKSUM_SIZE];
    count = get_min_size(count, count_chunks(image->content_size) - first);
    size_t size = get_min_size(count * CHUNK_SIZE, image->content_size - first * CHUNK_SIZE);
    memset(buffer + size, 0, count * CHUNK_SIZE - size);
    if (!read_exactly(loader, first * CHUNK_SIZE, size, buffer) ||
        !read_exactly(loader, image->content_size + first * CHECKSUM_SIZE, count * CHECKSUM_SIZE,
                      checksums))
        return;
    /* One call costs less than a page fault for each chunk. */
    madvise(loader->destination + first * CHUNK_SIZE, size, MADV_POPULATE_WRITE);
    for (uint64_t i = 0; i < count; i++) {
        const uint8_t *bytes = buffer + i * CHUNK_SIZE;
        uint64_t chunk = first + i;
        if (is_chunk_verified(image, chunk) ||
            load_le32(checksums + i * CHECKSUM_SIZE) !=
                hash_chunk(bytes, image->content_size, image->content_hash, chunk))
            continue;
        store_chunk(loader->destination + chunk * CHUNK_SIZE, bytes);
        atomic_store_explicit(&image->chunk_states[chunk], CHUNK_VERIFIED, memory_order_release);
    }
}

[[gnu::noinline]] static void load_chunk_through_stack(const struct image *image, uint64_t chunk)
{
    alignas(16) uint8_t buffer[CHUNK_SIZE];
    load_chunks(image, chunk, 1, buffer);
}

/* The first few lookups read only their windows. Once a fraction of the image is loaded the rest is
 * likely to follow, and huge pages then save more in page faults than they cost to clear. */
static void load_chunk_through_buffer(const struct image *image, uint64_t chunk)
{
    enum { SMALL_READ_COUNT = 48, CHUNKS_PER_WINDOW = 2, LOADED_FRACTION = 32 };
    struct image_loader *loader = image->loader;
    uint64_t read_count = loader->read_count++;
    if (read_count ==
        SMALL_READ_COUNT + count_chunks(image->content_size) / CHUNKS_PER_READ / LOADED_FRACTION)
        pages_make_huge(loader->destination, image->content_size);
    if (read_count < SMALL_READ_COUNT)
        load_chunks(image, chunk, CHUNKS_PER_WINDOW, loader->buffer);
    else
        load_chunks(image, chunk - chunk % CHUNKS_PER_READ, CHUNKS_PER_READ, loader->buffer);
}

static bool load_chunk(const struct image *image, uint64_t chunk)
{
    struct image_loader *loader = image->loader;
    int saved_errno = errno;
    if (atomic_exchange(&loader->buffer_in_use, true)) {
        load_chunk_through_stack(image, chunk);
    } else {
        load_chunk_through_buffer(image, chunk);
        atomic_store(&loader->buffer_in_use, false);
    }
    errno = saved_errno;
    return is_chunk_verified(image, chunk);
}

static bool verify_chunk(const struct image *image, uint64_t chunk)
{
    if (load_le32(image->bytes + image->content_size + chunk * CHECKSUM_SIZE) !=
        compute_chunk_checksum(image->bytes, image->content_size, image->content_hash, chunk))
        return false;
    atomic_store_explicit(&image->chunk_states[chunk], CHUNK_VERIFIED, memory_order_relaxed);
    return true;
}

bool image_verify_range(const struct image *image, uint64_t offset, uint64_t size)
{
    for (uint64_t chunk = offset / CHUNK_SIZE; chunk < count_chunks(offset + size); chunk++)
        if (!is_chunk_verified(image, chunk) &&
            !(image->loader ? load_chunk : verify_chunk)(image, chunk))
            return false;
    return true;
}

bool image_verify_window(const struct image *image, uint64_t offset)
{
    uint64_t left = image->content_size - offset;
    if (!image_verify_range(image, offset, left > CHUNK_SIZE ? CHUNK_SIZE + 1 : left))
        return false;
    atomic_store_explicit(&image->chunk_states[offset / CHUNK_SIZE], CHUNK_AND_NEXT_VERIFIED,
                          memory_order_release);
    return true;
}
