#include "format/index/strings.h"

#include "format/support/cursor.h"

#include <stdlib.h>

enum {
    FRAME_SIZE_MIN = 9,
    COPY_SIZE = 32, /* the padding of the source and the destination */
};

/* Reads the lengths, and leaves the cursor at the text. Returns the size of the expanded block, or
 * 0 if they do not fit the text. */
static size_t compute_expanded_size(struct cursor *cursor, size_t count)
{
    size_t size = sizeof(struct string_block) + count * sizeof(uint32_t);
    uint64_t previous = 0;
    uint64_t text = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t prefix_size = cursor_read_uleb(cursor);
        uint64_t suffix_size = cursor_read_uleb(cursor);
        if (prefix_size > previous || suffix_size > STRING_SIZE_MAX)
            return 0;
        previous = prefix_size + suffix_size;
        text += suffix_size;
        size += previous + 1;
        if (size > STRING_BLOCK_SIZE_MAX)
            return 0;
    }
    return !cursor->failed && text == cursor_get_remaining(cursor) ? size : 0;
}

/* Most substrings are short, and a fixed-size copy needs no call and no branch on the size. */
static char *copy_substring(char *destination, const void *source, size_t size)
{
    if (size <= COPY_SIZE) {
        char scratch[COPY_SIZE];
        memcpy(scratch, source, COPY_SIZE);
        memcpy(destination, scratch, COPY_SIZE);
    } else {
        memcpy(destination, source, size);
    }
    return destination + size;
}

static enum error_code expand_prefixes(const uint8_t *decompressed, size_t decompressed_size,
                                       size_t count, struct shared_arena *arena,
                                       struct string_block **result)
{
    struct cursor lengths = cursor_create(decompressed, decompressed_size, false);
    struct cursor text = lengths;
    size_t size = compute_expanded_size(&text, count);
    if (size == 0)
        return ERROR_MALFORMED;
    struct string_block *block =
        arena ? shared_arena_allocate(arena, size + COPY_SIZE) : malloc(size + COPY_SIZE);
    if (!block)
        return ERROR_NO_MEMORY;
    block->count = (uint32_t)count;
    char *output = (char *)&block->offsets[count];
    const char *previous = output;
    for (size_t i = 0; i < count; i++) {
        size_t prefix_size = cursor_read_uleb(&lengths);
        size_t suffix_size = cursor_read_uleb(&lengths);
        block->offsets[i] = (uint32_t)(output - (char *)block);
        char *end =
            copy_substring(copy_substring(output, previous, prefix_size), text.at, suffix_size);
        *end = '\0';
        previous = output;
        output = end + 1;
        text.at += suffix_size;
    }
    *result = block;
    return ERROR_NONE;
}

enum error_code string_block_decode(ZSTD_DCtx *context, const uint8_t *frame, size_t frame_size,
                                    size_t count, struct shared_arena *arena,
                                    struct string_block **block)
{
    unsigned long long capacity = ZSTD_getFrameContentSize(frame, frame_size);
    if (capacity > STRING_BLOCK_SIZE_MAX)
        return ERROR_MALFORMED;
    uint8_t *decompressed = malloc(capacity + COPY_SIZE);
    if (!decompressed)
        return ERROR_NO_MEMORY;
    enum error_code code = ERROR_MALFORMED;
    if (ZSTD_decompressDCtx(context, decompressed, capacity, frame, frame_size) == capacity)
        code = expand_prefixes(decompressed, capacity, count, arena, block);
    free(decompressed);
    return code;
}

bool string_parts_validate(const struct part *directory, const struct part *frames)
{
    return frames->parameter <= STRING_BLOCK_SHIFT_MAX && frames->count > 0 &&
           directory->count == ((frames->count - 1) >> frames->parameter) + 1 &&
           directory->count <= frames->size / FRAME_SIZE_MIN;
}

enum error_code string_block_read(ZSTD_DCtx *context, const struct image *image,
                                  const struct part *directory, const struct part *frames,
                                  uint64_t block_index, struct shared_arena *arena,
                                  struct string_block **block)
{
    struct record entry;
    if (!table_read(image, directory, STRING_BLOCK_SCHEMA, block_index, &entry))
        return ERROR_MALFORMED;
    uint64_t offset = entry.at[STRING_BLOCK_OFFSET];
    uint64_t size = entry.at[STRING_BLOCK_SIZE];
    if (offset > frames->size || size > frames->size - offset ||
        !image_verify_range(image, frames->offset + offset, size))
        return ERROR_MALFORMED;
    uint64_t remaining = frames->count - (block_index << frames->parameter);
    uint64_t capacity = (uint64_t)1 << frames->parameter;
    return string_block_decode(context, image->bytes + frames->offset + offset, size,
                               remaining < capacity ? remaining : capacity, arena, block);
}
