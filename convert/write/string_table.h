/* Compresses sorted strings into the two parts of a string table. The size of its blocks depends on
 * all the strings, so they wait in chunks, which threads then compress apart. */
#ifndef SYMDEX_CONVERT_WRITE_STRING_TABLE_H
#define SYMDEX_CONVERT_WRITE_STRING_TABLE_H

#include "format/index/index_builder.h"
#include "format/index/string_writer.h"
#include "format/support/sorter.h"

struct string_chunk {
    struct spill_buffer bytes; /* a run of its strings, and after compression its frames */
    u32_vector frame_sizes;
};

/* Start from `= {}`. */
struct string_table_writer {
    struct string_statistics statistics;
    struct run_writer run;
    VECTOR(struct string_chunk) chunks;
};

/* A name_visitor whose context is the writer. The first string is empty. */
void string_table_add(void *writer, struct string_view text);
void string_table_finish_adding(struct string_table_writer *writer);

/* Chunks may be compressed concurrently. */
void string_table_compress_chunk(struct string_table_writer *writer, size_t chunk_index);

/* After every chunk is compressed: fills the parts `directory` and `frames`, and frees the writer.
 */
void string_table_finish(struct string_table_writer *writer, struct index_builder *builder,
                         enum part_kind directory, enum part_kind frames);

/* All the steps after string_table_add, for the embedded sources. They are omitted if all are
 * empty. */
void string_table_finish_sources(struct string_table_writer *writer, struct index_builder *builder);

/* All the steps, on the calling thread. */
void string_table_write(const struct string_view *strings, size_t count,
                        struct index_builder *builder, enum part_kind directory,
                        enum part_kind frames);

#endif
