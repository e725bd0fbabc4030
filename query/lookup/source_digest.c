/* The digest and the embedded text of a source file, by the path that a lookup returned. */
#include "query/index/index.h"

/* The position in `block` of the string that contains `text`, or block->count. */
static uint32_t find_string_in_block(const struct string_block *block, const char *text)
{
    uintptr_t offset = (uintptr_t)text - (uintptr_t)block;
    uint32_t position = block->count - 1;
    if (offset < block->offsets[0] ||
        (offset > block->offsets[position] &&
         offset - block->offsets[position] > strlen(string_block_get(block, position))))
        return block->count;
    while (block->offsets[position] > offset)
        position--;
    return position;
}

/* A relative path points into its full path, so the pointer identifies the record, and frames need
 * not carry its index. */
static bool find_path_index(const struct string_table *paths, const char *file,
                            uint64_t *path_index)
{
    for (uint64_t i = 0; i < paths->directory->count; i++) {
        const struct string_block *block = atomic_load(&paths->blocks[i]);
        if (!block)
            continue;
        uint32_t position = find_string_in_block(block, file);
        *path_index = (i << paths->shift) + position;
        if (position < block->count)
            return true;
    }
    return false;
}

symdex_status symdex_get_source_digest(const symdex *index, const char *file,
                                       uint8_t digest[SYMDEX_SOURCE_DIGEST_SIZE])
{
    uint64_t path_index;
    if (!index || !file || !digest || !find_path_index(&index->paths, file, &path_index))
        return SYMDEX_BAD_ARGUMENT;
    struct query query = {.index = index};
    uint64_t count = query_find_upper_bound(&query, PART_SOURCE_DIGESTS, path_index);
    if (count == 0)
        return query.status ? query.status : SYMDEX_NOT_FOUND;
    struct record record = query_read_record(&query, PART_SOURCE_DIGESTS, count - 1);
    if (record.at[SOURCE_DIGEST_PATH] != path_index)
        query_fail(&query, SYMDEX_NOT_FOUND);
    if (query.status == SYMDEX_OK)
        store_le64(digest, record.at[SOURCE_DIGEST_MD5]);
    return query.status;
}

symdex_status symdex_get_source_text(const symdex *index, const char *file, const char **text)
{
    uint64_t path_index;
    if (text)
        *text = nullptr;
    if (!index || !file || !text || !find_path_index(&index->paths, file, &path_index))
        return SYMDEX_BAD_ARGUMENT;
    struct query query = {.index = index};
    const char *source =
        index->sources.count ? query_get_string(&query, &index->sources, path_index) : "";
    if (*source)
        *text = source;
    else
        query_fail(&query, SYMDEX_NOT_FOUND);
    return query.status;
}
