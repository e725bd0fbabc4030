/* Reads the header of an index and the directory of its parts. */
#ifndef SYMDEX_FORMAT_INDEX_HEADER_H
#define SYMDEX_FORMAT_INDEX_HEADER_H

#include "format/index/table.h"
#include "format/object/object_file.h"

struct header {
    uint32_t version;
    uint64_t content_size, content_hash;
    uint32_t flags; /* HEADER_* */
    uint8_t detail, missing, address_size;
    char arch[BINARY_ARCH_SIZE];
    struct identity id;
    struct part parts[PART_COUNT];
};

enum header_status {
    HEADER_OK,
    HEADER_NO_INDEX,
    HEADER_WRONG_SIZE,
    HEADER_DAMAGED,
    HEADER_TOO_NEW,
};

/* Parses the header. Verifies chunk 0, and that every part lies within the content. */
enum header_status header_read(const uint8_t *bytes, uint64_t size, struct header *header);

/* Hashes the content from the header's flags to its end. */
uint64_t compute_content_hash(const uint8_t *bytes, uint64_t content_size);

/* Whether the content matches `image->content_hash`. Every chunk must be loaded. */
bool image_verify_content_hash(const struct image *image);

#endif
