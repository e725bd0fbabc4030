/*
 * Strings are sorted, front-coded, and split into blocks of a power of two. String 0 is empty.
 *
 * A block is one zstd frame. It holds each string's prefix size (shared with the previous string)
 * and suffix size, and then all the suffixes.
 */
#ifndef SYMDEX_FORMAT_INDEX_STRINGS_H
#define SYMDEX_FORMAT_INDEX_STRINGS_H

#include "format/index/table.h"
#include "format/support/error.h"
#include "format/support/shared_arena.h"
#include "format/support/string_view.h"

#include <zstd.h>

enum {
    STRING_SIZE_MAX = 16 << 20,
    STRING_BLOCK_SHIFT_MAX = 12,
    STRING_BLOCK_SIZE_MAX = 64 << 20, /* both decompressed and with the prefixes expanded */
};

/* One allocation: the offset of each string from the block's own start, then the strings. */
struct string_block {
    uint32_t count;
    uint32_t offsets[];
};

static inline const char *string_block_get(const struct string_block *block, size_t string_index)
{
    return (const char *)block + block->offsets[string_index];
}

/* Decodes the `count` strings of one zstd frame into `*block`, which is from `arena`, or from
 * malloc if that is nullptr. Returns ERROR_NONE, ERROR_MALFORMED or ERROR_NO_MEMORY. */
enum error_code string_block_decode(ZSTD_DCtx *context, const uint8_t *frame, size_t frame_size,
                                    size_t count, struct shared_arena *arena,
                                    struct string_block **block);

/* Whether a string part and the table of its blocks have consistent counts and sizes. */
bool string_parts_validate(const struct part *directory, const struct part *frames);

/* Verifies and decodes block `block_index` of parts that passed string_parts_validate. Allocates
 * and returns as string_block_decode does. */
enum error_code string_block_read(ZSTD_DCtx *context, const struct image *image,
                                  const struct part *directory, const struct part *frames,
                                  uint64_t block_index, struct shared_arena *arena,
                                  struct string_block **block);

#endif
