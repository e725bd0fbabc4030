/* Reads the input of a reduction. `error` is sticky: after a failure, records read as zeros and
 * indexes as 0, so a caller checks once at the end. */
#ifndef SYMDEX_CONVERT_REDUCE_SOURCE_H
#define SYMDEX_CONVERT_REDUCE_SOURCE_H

#include "convert/reduce/stored_index.h"
#include "format/index/rows.h"
#include "format/index/strings.h"
#include "format/support/vector.h"

struct source_strings {
    VECTOR(struct string_view) strings;
    VECTOR(struct string_block *) blocks;
};

struct source_index {
    const char *path;
    struct error *error;
    struct header header;
    struct image image;
    struct huffman_decoder decoders[CODE_COUNT];
    struct source_strings names, paths;
    struct source_strings contents; /* the embedded sources, by path index; or none */
};

/* Checks every checksum and decompresses the strings. Close `source` even after a failure. */
bool source_index_open(struct stored_index input, struct error *error, struct source_index *source);
void source_index_close(struct source_index *source);

static inline uint32_t source_index_get_count(const struct source_index *source,
                                              enum part_kind kind)
{
    return source->header.parts[kind].count;
}

/* Returns `index` if the part has such a record or string. */
uint32_t source_index_check_bounds(const struct source_index *source, enum part_kind kind,
                                   uint64_t index);

struct record source_index_read(const struct source_index *source, enum part_kind kind,
                                uint64_t index);

/* Visits every row in address order, unless `source->error` is already set. */
void source_index_visit_rows(const struct source_index *source, row_visitor *visit, void *context);

#endif
