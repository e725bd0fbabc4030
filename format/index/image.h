/*
 * The bytes of an index, and their checksums.
 *
 * The content is verified in chunks, each at its first use. A checksum is seeded with the chunk's
 * index and the hash of the whole content, so a chunk from another offset or another file fails it.
 * Bounds checks never rely on a checksum.
 *
 * A chunk stays verified only while its bytes cannot change. So an image with a loader is private
 * memory, in which a chunk is zeros until it has been read from the file and verified.
 */
#ifndef SYMDEX_FORMAT_INDEX_IMAGE_H
#define SYMDEX_FORMAT_INDEX_IMAGE_H

#include "format/support/cursor.h"

#include <stdatomic.h>

enum {
    CHUNK_SIZE = 4096,
    CHECKSUM_SIZE = 4,
    /* The content ends with this many zeros, so that readers may run a little past a part. */
    IMAGE_PADDING = 128,
};

/* After its first few reads, a loader reads aligned runs of this many chunks. */
enum { CHUNKS_PER_READ = 8 };

struct image_loader {
    int fd;
    uint64_t file_offset; /* of the index */
    uint8_t *destination; /* image.bytes: aligned to a page */
    atomic_bool buffer_in_use;
    uint64_t read_count; /* through `buffer`, whose flag also guards this */
    alignas(16) uint8_t buffer[CHUNKS_PER_READ * CHUNK_SIZE];
};

struct image {
    const uint8_t *bytes;
    uint64_t content_size; /* the checksums follow the content */
    uint64_t content_hash;
    atomic_uchar *chunk_states;  /* a chunk_state for each chunk */
    struct image_loader *loader; /* nullptr if `bytes` already holds the whole index */
};

enum chunk_state { CHUNK_UNVERIFIED, CHUNK_VERIFIED, CHUNK_AND_NEXT_VERIFIED };

static inline uint64_t count_chunks(uint64_t content_size)
{
    return content_size / CHUNK_SIZE + (content_size % CHUNK_SIZE > 0);
}

/* Sets every field but `loader`. Returns false if the chunk states cannot be allocated. */
bool image_init(struct image *image, const uint8_t *bytes, uint64_t content_size,
                uint64_t content_hash);
void image_deinit(struct image *image);

/* The expected checksum of chunk `chunk` of `content`. */
uint32_t hash_chunk(const uint8_t *bytes, uint64_t content_size, uint64_t content_hash,
                    uint64_t chunk);

/* hash_chunk for a chunk within the whole `content`. */
uint32_t compute_chunk_checksum(const uint8_t *content, uint64_t content_size,
                                uint64_t content_hash, uint64_t chunk);

/* Reads, into loader->destination, the bytes that header_read needs of an index of `size` bytes.
 * Returns false with errno set. Call it before the image is shared. */
bool image_load_header(const struct image_loader *loader, uint64_t size);

/* Verifies the chunks that overlap [offset, offset + size), which must be within the content. Loads
 * them first if the image has a loader. Lock-free and async-signal-safe. */
bool image_verify_range(const struct image *image, uint64_t offset, uint64_t size);

/* Verifies the chunk at `offset` and the next one, so that image_is_window_verified holds. */
bool image_verify_window(const struct image *image, uint64_t offset);

/* Whether the CHUNK_SIZE bytes at `offset`, which must be within the content, are verified. */
ALWAYS_INLINE bool image_is_window_verified(const struct image *image, uint64_t offset)
{
    return atomic_load_explicit(&image->chunk_states[offset / CHUNK_SIZE], memory_order_acquire) ==
           CHUNK_AND_NEXT_VERIFIED;
}

/* `offset` may be out of bounds, so the address is not computed with pointer arithmetic. */
ALWAYS_INLINE void image_prefetch(const struct image *image, uint64_t offset)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)image->bytes + (uintptr_t)offset));
}

#endif
