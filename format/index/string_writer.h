/* Writes front-coded string blocks, in the layout that strings.h describes. */
#ifndef SYMDEX_FORMAT_INDEX_STRING_WRITER_H
#define SYMDEX_FORMAT_INDEX_STRING_WRITER_H

#include "format/index/strings.h"
#include "format/support/vector.h"

/* What decides the size of a table's blocks. Start from `= {}`, and add each string in order. */
struct string_statistics {
    uint64_t count, total_size;
    uint64_t last_block_sizes[STRING_BLOCK_SHIFT_MAX + 1]; /* for each shift */
    unsigned oversized_shifts; /* a bit for each shift at which a block would be too large */
};

void string_statistics_add(struct string_statistics *statistics, size_t size);

/* The base-2 logarithm of how many of the strings a block should hold. */
unsigned string_statistics_choose_shift(const struct string_statistics *statistics);

/* Appends a block's frame. `scratch` is any buffer, kept between calls. */
void string_block_write(ZSTD_CCtx *context, const struct string_view *strings, size_t count,
                        byte_vector *scratch, byte_vector *output);

#endif
