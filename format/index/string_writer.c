#include "format/index/string_writer.h"

#include "format/support/cursor.h"

enum {
    /* Larger blocks compress better, but a lookup inflates a whole block for one name. */
    BLOCK_SIZE_TARGET = 16 << 10,
    COMPRESSION_LEVEL = 3,
};

void string_statistics_add(struct string_statistics *statistics, size_t size)
{
    for (unsigned shift = 0; shift <= STRING_BLOCK_SHIFT_MAX; shift++) {
        uint64_t *block_size = &statistics->last_block_sizes[shift];
        *block_size = (statistics->count % ((size_t)1 << shift) ? *block_size : 0) + size +
                      (size_t)2 * ULEB_SIZE_MAX;
        statistics->oversized_shifts |= (unsigned)(*block_size > STRING_BLOCK_SIZE_MAX) << shift;
    }
    statistics->total_size += size + 1;
    statistics->count++;
}

unsigned string_statistics_choose_shift(const struct string_statistics *statistics)
{
    unsigned shift = STRING_BLOCK_SHIFT_MAX;
    while (shift > 0 &&
           (statistics->total_size << shift > statistics->count * BLOCK_SIZE_TARGET * 3 / 2 ||
            statistics->oversized_shifts >> shift & 1))
        shift--;
    return shift;
}

void string_block_write(ZSTD_CCtx *context, const struct string_view *strings, size_t count,
                        byte_vector *scratch, byte_vector *output)
{
    uint32_t shared[1 << STRING_BLOCK_SHIFT_MAX];
    scratch->count = 0;
    for (size_t i = 0; i < count; i++) {
        shared[i] = i ? (uint32_t)string_view_count_shared(strings[i - 1], strings[i]) : 0;
        uint8_t lengths[2 * ULEB_SIZE_MAX];
        uint8_t *end = store_uleb(store_uleb(lengths, shared[i]), strings[i].size - shared[i]);
        VECTOR_APPEND(scratch, lengths, (size_t)(end - lengths));
    }
    for (size_t i = 0; i < count; i++)
        VECTOR_APPEND(scratch, strings[i].text + shared[i], strings[i].size - shared[i]);

    size_t max_size = ZSTD_compressBound(scratch->count);
    size_t size = ZSTD_compressCCtx(context, VECTOR_RESERVE(output, max_size), max_size,
                                    scratch->items, scratch->count, COMPRESSION_LEVEL);
    if (ZSTD_isError(size)) /* with ZSTD_compressBound bytes of output, only allocation fails */
        memory_fail(max_size);
    output->count += size;
}
