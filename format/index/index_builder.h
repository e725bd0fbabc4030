/* Assembles the parts of an index behind a header, and appends the checksums. */
#ifndef SYMDEX_FORMAT_INDEX_INDEX_BUILDER_H
#define SYMDEX_FORMAT_INDEX_INDEX_BUILDER_H

#include "format/index/header.h"
#include "format/index/table_writer.h"
#include "format/object/fingerprint.h"

/* An index in the making. A writer fills each part's bytes, count and parameter. */
struct index_builder {
    struct header header;
    struct spill_buffer parts[PART_COUNT];
};

static inline void index_builder_add_table(struct index_builder *builder, enum part_kind kind,
                                           struct table_writer *table)
{
    table_finish(table, &builder->header.parts[kind], &builder->parts[kind]);
}

/* Sets the identity in the header, and fills PART_FINGERPRINT. */
void index_builder_set_fingerprint(struct index_builder *builder,
                                   const struct fingerprint *fingerprint);

void index_builder_set_soname(struct index_builder *builder, const char *soname);

/* Takes the next bytes of an index. Returns false to stop. */
typedef bool index_sink(void *context, const void *bytes, size_t size);

/* Passes the whole index to `sink`, in order, and frees the parts. Returns its size, or 0 if the
 * sink stopped. */
uint64_t index_builder_write(struct index_builder *builder, index_sink *sink, void *context);

void index_builder_free(struct index_builder *builder);

/* Joins the parts into a whole index in memory, and frees them. */
byte_vector index_builder_finish(struct index_builder *builder);

/* Writes the hash and the checksums of an index whose content is in place. */
void image_write_checksums(uint8_t *bytes, uint64_t content_size);

#endif
