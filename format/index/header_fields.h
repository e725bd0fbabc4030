/* The byte offsets of the fields of the header and of a directory entry. */
#ifndef SYMDEX_FORMAT_INDEX_HEADER_FIELDS_H
#define SYMDEX_FORMAT_INDEX_HEADER_FIELDS_H

#include "format/index/image.h"
#include "format/object/object_file.h"

/* Every version keeps the fields before AT_FLAGS and the checksums as they are, so that a reader
 * can tell a newer index from a damaged one. */
enum {
    AT_VERSION = 8,
    AT_PART_COUNT = 12,
    AT_CONTENT_SIZE = 16,
    AT_CONTENT_HASH = 24,
    AT_FLAGS = 32,
    AT_DETAIL = 36,
    AT_MISSING = 37,
    AT_ADDRESS_SIZE = 38,
    AT_ARCH = 40,
    AT_ID_KIND = 56,
    AT_ID_SIZE = 57,
    AT_ID = 64,
    AT_DIRECTORY = AT_ID + BINARY_ID_MAX,
};

enum {
    ENTRY_KIND = 0,
    ENTRY_FLAGS = 4,
    ENTRY_COUNT = 8,
    ENTRY_PARAMETER = 12,
    ENTRY_OFFSET = 16,
    ENTRY_SIZE = 24,
    ENTRY_BYTES = 32,
    ENTRY_REQUIRED = 1, /* a flag: a reader that does not know the kind must refuse the index */
    ENTRIES_MAX = (CHUNK_SIZE - AT_DIRECTORY) / ENTRY_BYTES,
    MAGIC_SIZE = AT_VERSION,
};

#endif
