/* The input of a reduction: the bytes of an index. */
#ifndef SYMDEX_CONVERT_REDUCE_STORED_INDEX_H
#define SYMDEX_CONVERT_REDUCE_STORED_INDEX_H

#include <stddef.h>

struct stored_index {
    const void *bytes;
    size_t size;
    const char *path; /* for messages */
};

#endif
