#include "tools/symbolizer/standard_input.h"

#include "convert/container/container.h"
#include "convert/container/unpack.h"
#include "format/support/file_io.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { PIPED_GIB_MAX = 16 };

static bool copy_standard_input(int fd, struct error *error)
{
    uint8_t chunk[1 << 16];
    for (uint64_t size = 0; size <= (uint64_t)PIPED_GIB_MAX << 30;) {
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        ssize_t count = read(STDIN_FILENO, chunk, sizeof chunk);
        if (count == 0)
            return true;
        if (count < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (count < 0 || !file_write_all(fd, chunk, (size_t)count))
            return error_set_errno(error, "cannot copy standard input to a temporary file");
        bool completes_head = size < sizeof chunk && size + (size_t)count >= sizeof chunk;
        if (completes_head && file_detect_kind(fd) == FILE_OTHER)
            return error_set(error, ERROR_WRONG_FORMAT, "standard input is not an object file");
        size += (size_t)count;
    }
    return error_set(error, ERROR_LIMIT,
                     "standard input exceeds the limit of %d GiB for a pipe; save it to a file",
                     PIPED_GIB_MAX);
}

bool standard_input_capture(const char *path, struct error *error)
{
    if (!path || strcmp(path, STANDARD_INPUT_PATH) != 0)
        return true;
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return error_set_errno(error, "cannot read standard input");
    if (S_ISREG(status.st_mode))
        return lseek(STDIN_FILENO, 0, SEEK_END) >= 0 ||
               error_set_errno(error, "cannot read standard input");
    if (isatty(STDIN_FILENO))
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "standard input is a terminal; redirect a binary to it");
    int fd = unpack_create_file("standard input", error);
    if (fd < 0)
        return false;
    /* An index inherits the access limits of its input, and a pipe implies none. */
    fchmod(fd, DEFFILEMODE);
    bool ok =
        copy_standard_input(fd, error) &&
        (dup2(fd, STDIN_FILENO) >= 0 || error_set_errno(error, "cannot replace standard input"));
    close(fd);
    return ok;
}
