/* The compressed forms of a section: ELF's zlib and zstd, and the older `.zdebug_`. */
#ifndef SYMDEX_CONVERT_SECTION_DECOMPRESS_H
#define SYMDEX_CONVERT_SECTION_DECOMPRESS_H

#include "format/object/object_file.h"
#include "format/support/vector.h"

struct decompressor;

/* Returns nullptr if the section is not compressed, or after a failure. Otherwise sets `size` to
 * the uncompressed size. Later failures also go to `error`. */
struct decompressor *decompressor_create(const struct object_file *binary,
                                         const struct object_section *section, struct error *error,
                                         uint64_t *size);
void decompressor_destroy(struct decompressor *decompressor);

bool decompressor_read(struct decompressor *decompressor, uint8_t *bytes, size_t size);

/* After the last byte: checks that the compressed stream ends there, and its checksum. */
bool decompressor_finish(struct decompressor *decompressor);

/* The size that a section's header claims. 0 if it is absent or its header is malformed. */
uint64_t section_get_uncompressed_size(const struct object_file *binary,
                                       const struct object_section *section);

/* Appends a section's bytes, decompressed if necessary, but not relocated. */
bool section_load_unrelocated(const struct object_file *binary,
                              const struct object_section *section, struct error *error,
                              byte_vector *bytes);

/* How many of the `remaining` bytes to reserve next. An uncompressed size is only a claim until
 * the bytes have been produced, so memory is reserved in growing steps. */
static inline size_t section_get_load_step(const byte_vector *bytes, uint64_t remaining)
{
    return MIN(remaining, MAX(bytes->count / 2, (size_t)32 << 20));
}

#endif
