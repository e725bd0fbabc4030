/* A debug section's bytes, in order and after decompression and relocation. A stream
 * holds a few hundred kilobytes, whatever the section's size. */
#ifndef SYMDEX_CONVERT_SECTION_STREAM_H
#define SYMDEX_CONVERT_SECTION_STREAM_H

#include "convert/section/decompress.h"
#include "format/object/section_error.h"
#include "format/support/cursor.h"
#include "format/support/vector.h"

struct stream {
    const struct object_file *binary;
    const struct object_section *section;
    struct error *error;
    uint64_t size, position;           /* in decompressed bytes */
    uint64_t stored_position;          /* if the section is not compressed */
    struct decompressor *decompressor; /* nullptr if the section is plain */
    struct relocator *relocator;       /* nullptr if it needs none */
    /* Bytes from `position` on that were read ahead. The first `ready` are fully relocated. */
    byte_vector ahead;
    size_t ahead_start, ready;
};

/* A nullptr section is an empty one. Close the stream even after a failure. */
bool stream_open(const struct object_file *binary, const struct object_section *section,
                 struct error *error, struct stream *stream);
void stream_close(struct stream *stream);

/* Reads the next bytes, which the section must have. */
bool stream_append(struct stream *stream, uint64_t size, byte_vector *bytes);

/* Drops the bytes before an offset, which must not be before `position` or past `size`. Returns a
 * cursor over at least the next `size` bytes, or over all that are left. They are not consumed.
 * After a failure the cursor is empty. */
struct cursor stream_peek(struct stream *stream, uint64_t offset, size_t size);

/* Reads to the end of a compressed section, where its checksum is. */
bool stream_finish(struct stream *stream);

/* A whole section, for the few that are read out of order. */
bool section_load(const struct object_file *binary, const struct object_section *section,
                  struct error *error, byte_vector *bytes);

#endif
