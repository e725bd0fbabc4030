#include "convert/container/unpack.h"

#include "convert/container/decode.h"
#include "convert/support/guards.h"
#include "format/support/file_io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { CHUNK_SIZE = 256 << 10, HEAD_SIZE = 64 };

/* The limit on the unpacked size is the allowance, plus the ratio times the compressed size. */
enum { UNPACKED_BASE_LIMIT_MIB = 256, UNPACKED_RATIO_MAX = 100 };

static bool detect_head_kind(void *context, const uint8_t *bytes, size_t size)
{
    *(enum file_kind *)context = file_detect_kind_of_bytes(bytes, size);
    return false;
}

enum file_kind member_detect_kind(const struct container_file *file,
                                  const struct container_member *member)
{
    enum file_kind kind = FILE_OTHER;
    if (member->encoding == MEMBER_STORED) {
        uint8_t head[HEAD_SIZE];
        ssize_t count =
            file_read_at(file->fd, head, MIN(sizeof head, member->size), member->offset);
        if (count > 0)
            kind = file_detect_kind_of_bytes(head, (size_t)count);
    } else if (member->encoding != MEMBER_EXTERNAL && member->encoding != MEMBER_UNSUPPORTED) {
        member_decode(file, member, HEAD_SIZE, detect_head_kind, &kind, &(struct error){});
    }
    return kind;
}

int unpack_create_file(const char *subject, struct error *error)
{
    const char *directory = scope_get_temporary_directory(scope_get_current());
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/symdex.XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    else
        error_set_errno(error, "cannot create a temporary file for %s in %s (set TMPDIR)", subject,
                        directory);
    return fd;
}

struct unpacked_file {
    const char *path;
    struct error *error;
    int fd;
    uint64_t size, size_limit;
};

static bool append_chunk(void *context, const uint8_t *bytes, size_t size)
{
    struct unpacked_file *output = context;
    if (output->size == 0 && !file_kind_is_object(file_detect_kind_of_bytes(bytes, size)))
        return error_set(output->error, ERROR_WRONG_FORMAT,
                         "%s is compressed, and what it holds is not an object file", output->path);
    output->size += size;
    if (output->size > output->size_limit)
        return error_set(output->error, ERROR_LIMIT,
                         "%s unpacks to more than its limit of %" PRIu64
                         " bytes (%d MiB plus %d times its size); decompress it first",
                         output->path, output->size_limit, UNPACKED_BASE_LIMIT_MIB,
                         UNPACKED_RATIO_MAX);
    /* A chunk of zeros becomes a hole. */
    bool is_zero = bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
    return (is_zero ? ftruncate(output->fd, (off_t)output->size) == 0 &&
                          lseek(output->fd, 0, SEEK_END) >= 0
                    : file_write_all(output->fd, bytes, size)) ||
           error_set_errno(output->error, "cannot unpack %s to a temporary file (set TMPDIR)",
                           output->path);
}

static bool unpack_object(const struct container_file *file, const struct container_member *member,
                          const char *arch, struct error *error, struct object_file *binary)
{
    struct stat status;
    if (fstat(file->fd, &status) != 0)
        return error_set_errno(error, "cannot read %s", file->path);
    struct unpacked_file output = {.path = file->path,
                                   .error = error,
                                   .fd = unpack_create_file(file->path, error),
                                   .size_limit = ((uint64_t)UNPACKED_BASE_LIMIT_MIB << 20) +
                                                 UNPACKED_RATIO_MAX * member->size};
    if (output.fd < 0)
        return false;
    ON_UNWIND(close_descriptor, &output.fd);
    if (!member_decode(file, member, CHUNK_SIZE, append_chunk, &output, error)) {
        close(output.fd);
        return false;
    }
    if (!object_file_adopt(output.fd, output.size, file->path, arch, error, binary))
        return false;
    binary->is_unpacked = true;
    binary->container_status = status;
    return true;
}

bool member_open_object(const struct container_file *file, const struct container_member *member,
                        const char *arch, struct error *error, struct object_file *binary)
{
    if (member->encoding == MEMBER_UNSUPPORTED)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is encrypted, or compressed by a method other than deflate",
                         file->path);
    if (member->encoding != MEMBER_STORED)
        return unpack_object(file, member, arch, error, binary);
    int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    return fd >= 0 ? object_file_adopt_slice(fd, member->offset, member->size, file->path, arch,
                                             error, binary)
                   : error_set_errno(error, "cannot open %s", file->path);
}
