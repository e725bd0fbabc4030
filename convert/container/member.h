/* A file inside a container, and where its bytes are. */
#ifndef SYMDEX_CONVERT_CONTAINER_MEMBER_H
#define SYMDEX_CONVERT_CONTAINER_MEMBER_H

#include <stdint.h>

enum { MEMBER_NAME_SIZE_MAX = 1024 };

enum member_encoding {
    MEMBER_STORED,
    MEMBER_GZIP,
    MEMBER_XZ,
    MEMBER_ZSTD,
    MEMBER_DEFLATED,    /* in a ZIP archive */
    MEMBER_EXTERNAL,    /* of a thin archive: its name is the path of a file */
    MEMBER_UNSUPPORTED, /* encrypted, or compressed by another method */
};

struct container_member {
    uint64_t offset, size; /* of the encoded bytes */
    enum member_encoding encoding;
    uint32_t crc; /* of the decoded bytes, for MEMBER_DEFLATED */
};

struct container_file {
    int fd;
    uint64_t size;
    const char *path; /* for messages */
};

/* Returns true to end the enumeration. `name` is valid only during the call. */
typedef bool member_visitor(void *context, const char *name, const struct container_member *member);

#endif
