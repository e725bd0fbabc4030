#include "convert/write/string_table.h"

#include "convert/support/zstd_memory.h"

/* A whole number of blocks, whatever their size. */
enum { CHUNK_STRING_COUNT = 1 << STRING_BLOCK_SHIFT_MAX };

void string_table_finish_adding(struct string_table_writer *writer)
{
    struct string_chunk chunk = {.bytes = run_writer_finish(&writer->run)};
    VECTOR_PUSH(&writer->chunks, chunk);
}

void string_table_add(void *writer, struct string_view text)
{
    struct string_table_writer *table = writer;
    if (table->statistics.count && table->statistics.count % CHUNK_STRING_COUNT == 0)
        string_table_finish_adding(table);
    string_statistics_add(&table->statistics, text.size);
    run_writer_add(&table->run, text, nullptr, 0);
}

/* Reads up to `max_count` strings of a run. Returns their count; their text is in `text`. */
static size_t read_block(struct run_reader *reader, size_t max_count, byte_vector *text,
                         struct string_view *strings)
{
    size_t count = 0;
    text->count = 0;
    for (; count < max_count && run_reader_next(reader); count++) {
        VECTOR_APPEND(text, reader->key.items, reader->key.count);
        strings[count].size = reader->key.count;
    }
    const char *next = (const char *)VECTOR_RESERVE(text, (size_t)1) - text->count;
    for (size_t i = 0; i < count; next += strings[i++].size)
        strings[i].text = next;
    return count;
}

void string_table_compress_chunk(struct string_table_writer *writer, size_t chunk_index)
{
    struct string_chunk *chunk = &writer->chunks.items[chunk_index];
    size_t block_count = (size_t)1 << string_statistics_choose_shift(&writer->statistics);
    struct run_reader reader = {.bytes = chunk->bytes};
    chunk->bytes = (struct spill_buffer){};
    ZSTD_CCtx *context = create_zstd_compressor();
    struct string_view *strings = ALLOCATE(struct string_view, block_count);
    byte_vector text = {};
    byte_vector scratch = {};
    byte_vector frame = {};
    for (size_t count; (count = read_block(&reader, block_count, &text, strings));) {
        frame.count = 0;
        string_block_write(context, strings, count, &scratch, &frame);
        spill_buffer_append(&chunk->bytes, frame.items, frame.count);
        VECTOR_PUSH(&chunk->frame_sizes, (uint32_t)frame.count);
    }
    spill_buffer_finish(&chunk->bytes);
    VECTOR_FREE(&text);
    VECTOR_FREE(&scratch);
    VECTOR_FREE(&frame);
    memory_free(strings);
    ZSTD_freeCCtx(context);
}

void string_table_finish(struct string_table_writer *writer, struct index_builder *builder,
                         enum part_kind directory, enum part_kind frames)
{
    struct table_writer table = {.schema = STRING_BLOCK_SCHEMA};
    uint64_t offset = 0;
    VECTOR_FOR_EACH (chunk, &writer->chunks) {
        VECTOR_FOR_EACH (size, &chunk->frame_sizes) {
            table_add(&table, &(struct record){{offset, *size}});
            offset += *size;
        }
        spill_buffer_move(&builder->parts[frames], &chunk->bytes);
        VECTOR_FREE(&chunk->frame_sizes);
    }
    VECTOR_FREE(&writer->chunks);
    index_builder_add_table(builder, directory, &table);
    builder->header.parts[frames].count = (uint32_t)writer->statistics.count;
    builder->header.parts[frames].parameter = string_statistics_choose_shift(&writer->statistics);
}

static void compress_chunks(struct string_table_writer *writer)
{
    string_table_finish_adding(writer);
    for (size_t i = 0; i < writer->chunks.count; i++)
        string_table_compress_chunk(writer, i);
}

void string_table_finish_sources(struct string_table_writer *writer, struct index_builder *builder)
{
    compress_chunks(writer);
    if (writer->statistics.total_size > writer->statistics.count) { /* it counts terminators */
        string_table_finish(writer, builder, PART_SOURCE_BLOCKS, PART_SOURCES);
        return;
    }
    VECTOR_FOR_EACH (chunk, &writer->chunks) {
        spill_buffer_free(&chunk->bytes);
        VECTOR_FREE(&chunk->frame_sizes);
    }
    VECTOR_FREE(&writer->chunks);
}

void string_table_write(const struct string_view *strings, size_t count,
                        struct index_builder *builder, enum part_kind directory,
                        enum part_kind frames)
{
    struct string_table_writer writer = {};
    for (size_t i = 0; i < count; i++)
        string_table_add(&writer, strings[i]);
    compress_chunks(&writer);
    string_table_finish(&writer, builder, directory, frames);
}
