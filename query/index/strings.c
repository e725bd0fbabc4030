/* Names and paths: each block is decompressed at its first use and cached until symdex_close. */
#include "query/index/index.h"

#include <stdlib.h>

symdex_status string_table_init(const struct part *directory, const struct part *frames,
                                struct string_table *table)
{
    if (!string_parts_validate(directory, frames))
        return SYMDEX_DAMAGED;
    *table = (struct string_table){.directory = directory,
                                   .frames = frames,
                                   .count = frames->count,
                                   .shift = frames->parameter,
                                   .mask = (1U << frames->parameter) - 1,
                                   .blocks = calloc(directory->count, sizeof *table->blocks)};
    return table->blocks ? SYMDEX_OK : SYMDEX_NO_MEMORY;
}

void string_table_deinit(struct string_table *table)
{
    free((void *)table->blocks);
}

static symdex_status load_block(const symdex *index, const struct string_table *table,
                                uint64_t block_index)
{
    ZSTD_DCtx *context = atomic_exchange(&index->caches->decompression_context, nullptr);
    if (!context)
        context = ZSTD_createDCtx();
    if (!context)
        return SYMDEX_NO_MEMORY;
    struct string_block *block;
    enum error_code code =
        string_block_read(context, &index->image, table->directory, table->frames, block_index,
                          &index->caches->string_blocks, &block);
    ZSTD_freeDCtx(atomic_exchange(&index->caches->decompression_context, context));
    if (code != ERROR_NONE)
        return code == ERROR_NO_MEMORY ? SYMDEX_NO_MEMORY : SYMDEX_DAMAGED;
    struct string_block *expected = nullptr;
    /* If another thread published this block first, its strings stay the only ones in use. */
    atomic_compare_exchange_strong(&table->blocks[block_index], &expected, block);
    return SYMDEX_OK;
}

const char *query_load_string(struct query *query, const struct string_table *table,
                              uint64_t string_index)
{
    symdex_status status = string_index < table->count
                               ? load_block(query->index, table, string_index >> table->shift)
                               : SYMDEX_DAMAGED;
    if (status == SYMDEX_OK)
        return string_block_get(atomic_load(&table->blocks[string_index >> table->shift]),
                                string_index & table->mask);
    query_fail(query, status);
    return "";
}

const char *query_get_relative_path(struct query *query, uint64_t string_index)
{
    const char *path = query_get_string(query, &query->index->paths, string_index);
    uint64_t prefix_size =
        QUERY_READ_RECORD(query, PART_FILES, FILE, string_index).at[FILE_RELATIVE];
    if (prefix_size <= STRING_SIZE_MAX && strnlen(path, prefix_size) == prefix_size)
        return path + prefix_size;
    query_fail(query, SYMDEX_DAMAGED);
    return "";
}

static void load_table(struct query *query, const struct string_table *table)
{
    for (uint64_t block = 0; block < table->directory->count && !query->status; block++)
        query_get_string(query, table, block << table->frames->parameter);
}

symdex_status index_load_all(const symdex *index)
{
    if (!image_verify_range(&index->image, 0, index->image.content_size))
        return SYMDEX_DAMAGED;
    struct query query = {.index = index};
    load_table(&query, &index->names);
    load_table(&query, &index->paths);
    if (index->sources.count)
        load_table(&query, &index->sources);
    return query.status;
}
