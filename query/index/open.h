/* The library's error reporting and options, and opening an index from a file descriptor. */
#ifndef SYMDEX_QUERY_INDEX_OPEN_H
#define SYMDEX_QUERY_INDEX_OPEN_H

#include "format/object/object_file.h"
#include "query/symdex.h"

/* Fills `error`, which may be nullptr, and returns `status`. */
[[gnu::format(printf, 3, 4), gnu::cold]]
symdex_status public_error_set(symdex_error *error, symdex_status status, const char *format, ...);

/* Fills `error` with the standard message for `status` and the file `name`. Returns `status`. */
symdex_status public_error_set_status(symdex_error *error, symdex_status status, const char *name);

/* Copies `caller_options`, of any release's size, over the defaults. Rejects unknown flags. */
symdex_status options_read(const symdex_options *caller_options, symdex_error *error,
                           symdex_options *options);

/* Opens the index in `size` bytes at `offset` of a file. The handle does not keep `fd`. */
symdex_status index_open_file(int fd, uint64_t offset, uint64_t size, const char *path,
                              unsigned flags, symdex_error *error, symdex **index);

#endif
