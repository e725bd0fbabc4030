#include "convert/reduce/source.h"

#include "format/support/memory.h"

static bool report_damage(const struct source_index *source, enum part_kind kind, uint64_t index)
{
    return error_set(source->error, ERROR_MALFORMED,
                     "%s is damaged: record %llu of its %s cannot be decoded", source->path,
                     (unsigned long long)index, part_get_name(kind));
}

uint32_t source_index_check_bounds(const struct source_index *source, enum part_kind kind,
                                   uint64_t index)
{
    if (index < source_index_get_count(source, kind))
        return (uint32_t)index;
    report_damage(source, kind, index);
    return 0;
}

struct record source_index_read(const struct source_index *source, enum part_kind kind,
                                uint64_t index)
{
    struct record record = {};
    if (!table_read(&source->image, &source->header.parts[kind], part_get_schema(kind), index,
                    &record))
        report_damage(source, kind, index);
    return record;
}

static void append_block(struct source_strings *table, struct string_block *block)
{
    VECTOR_PUSH(&table->blocks, block);
    for (size_t i = 0; i < block->count; i++)
        VECTOR_PUSH(&table->strings, string_view_create(string_block_get(block, i)));
}

static bool read_strings(const struct source_index *source, enum part_kind directory_kind,
                         enum part_kind kind, struct source_strings *table)
{
    const struct part *directory = &source->header.parts[directory_kind];
    const struct part *frames = &source->header.parts[kind];
    if (!string_parts_validate(directory, frames))
        return report_damage(source, kind, 0);
    ZSTD_DCtx *context = ZSTD_createDCtx();
    enum error_code code = context ? ERROR_NONE : ERROR_NO_MEMORY;
    for (uint32_t i = 0; i < directory->count && code == ERROR_NONE; i++) {
        struct string_block *block;
        code = string_block_read(context, &source->image, directory, frames, i, nullptr, &block);
        if (code == ERROR_NONE)
            append_block(table, block);
    }
    ZSTD_freeDCtx(context);
    if (code == ERROR_NO_MEMORY)
        memory_fail(frames->size);
    return (code == ERROR_NONE && table->strings.items[0].size == 0) ||
           report_damage(source, kind, table->strings.count);
}

bool source_index_open(struct stored_index input, struct error *error, struct source_index *source)
{
    *source = (struct source_index){.path = input.path, .error = error};
    struct header *header = &source->header;
    enum header_status status = header_read(input.bytes, input.size, header);
    if (status != HEADER_OK)
        return error_set(error, status == HEADER_TOO_NEW ? ERROR_UNSUPPORTED : ERROR_MALFORMED,
                         "%s is not an index that this version can read", input.path);
    if (!image_init(&source->image, input.bytes, header->content_size, header->content_hash))
        memory_fail(count_chunks(header->content_size));
    if (!image_verify_range(&source->image, 0, header->content_size))
        return error_set(error, ERROR_MALFORMED, "%s is damaged: a chunk fails its checksum",
                         input.path);
    if (!rows_open(&source->image, header->parts, source->decoders))
        return report_damage(source, PART_CODES, 0);
    return read_strings(source, PART_NAME_BLOCKS, PART_NAMES, &source->names) &&
           read_strings(source, PART_PATH_BLOCKS, PART_PATHS, &source->paths) &&
           (!header->parts[PART_SOURCES].size ||
            read_strings(source, PART_SOURCE_BLOCKS, PART_SOURCES, &source->contents));
}

static void free_strings(struct source_strings *table)
{
    VECTOR_FOR_EACH (block, &table->blocks)
        memory_free(*block);
    memory_free((void *)table->blocks.items);
    memory_free(table->strings.items);
}

void source_index_close(struct source_index *source)
{
    free_strings(&source->names);
    free_strings(&source->paths);
    free_strings(&source->contents);
    image_deinit(&source->image);
}

void source_index_visit_rows(const struct source_index *source, row_visitor *visit, void *context)
{
    uint64_t row_index = 0;
    if (!error_is_set(source->error) && !rows_visit(&source->image, source->header.parts,
                                                    source->decoders, &row_index, visit, context))
        report_damage(source, PART_ROWS, row_index);
}
