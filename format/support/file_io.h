/* Whole reads and writes on a descriptor. Each retries after EINTR and after a partial transfer. */
#ifndef SYMDEX_FORMAT_SUPPORT_FILE_IO_H
#define SYMDEX_FORMAT_SUPPORT_FILE_IO_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns how many bytes it read, which is under `size` only at the end of the file; or -1. */
ssize_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset);

/* False with errno set. If `fd` does not block, this waits until it takes more. */
bool file_write_all(int fd, const void *bytes, size_t size);

#endif
