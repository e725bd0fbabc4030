/* Decompresses a member of a container, as a stream of chunks. */
#ifndef SYMDEX_CONVERT_CONTAINER_DECODE_H
#define SYMDEX_CONVERT_CONTAINER_DECODE_H

#include "convert/container/member.h"
#include "format/support/error.h"

#include <stddef.h>

/* Returns false to stop decoding. Every chunk but the last has the requested size. */
typedef bool chunk_consumer(void *context, const uint8_t *bytes, size_t size);

/* `member` is gzip, xz, zstd or deflated. Returns true once all of it is consumed and its checksums
 * match. False without an error if `consume` stopped it. */
bool member_decode(const struct container_file *file, const struct container_member *member,
                   size_t chunk_size, chunk_consumer *consume, void *context, struct error *error);

#endif
