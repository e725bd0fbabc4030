#include "tools/symbolizer/pinned_file.h"

#include "format/object/identity.h"
#include "format/support/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool pinned_file_open(struct pinned_file *pinned, const struct object_file *file)
{
    *pinned = (struct pinned_file){.fd = -1};
    if (!file)
        return true;
    pinned->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    pinned->path = string_copy(file->path);
    snprintf(pinned->descriptor_path, sizeof pinned->descriptor_path, "/proc/self/fd/%d",
             pinned->fd);
    return fstat(pinned->fd, &pinned->status) == 0 &&
           (!file->id.kind || fingerprint_compute(file, FINGERPRINT_SAMPLED, &(struct error){},
                                                  &pinned->fingerprint));
}

void pinned_file_close(struct pinned_file *pinned)
{
    if (pinned->fd >= 0)
        close(pinned->fd);
    free(pinned->path);
}

static bool has_same_fingerprint(const struct pinned_file *pinned)
{
    struct error ignored = {};
    struct object_file file;
    struct fingerprint actual;
    if (!pinned->fingerprint.id.kind ||
        !object_file_open(pinned->descriptor_path, nullptr, &ignored, &file))
        return false;
    bool is_same = identity_is_build(&file.id, &pinned->fingerprint.id) &&
                   fingerprint_compute(&file, FINGERPRINT_SAMPLED, &ignored, &actual) &&
                   !fingerprint_find_mismatch(&pinned->fingerprint, &actual);
    object_file_close(&file);
    return is_same;
}

bool pinned_file_is_unchanged(struct pinned_file *pinned)
{
    struct stat now;
    if (pinned->fd < 0)
        return true;
    if (fstat(pinned->fd, &now) != 0 || now.st_size != pinned->status.st_size ||
        (memcmp(&now.st_mtim, &pinned->status.st_mtim, sizeof now.st_mtim) != 0 &&
         !has_same_fingerprint(pinned)))
        return false;
    pinned->status = now;
    return true;
}

const char *pinned_file_get_substitute_path(const struct pinned_file *pinned)
{
    struct stat named;
    return pinned->fd < 0 ||
                   (stat(pinned->path, &named) == 0 && named.st_dev == pinned->status.st_dev &&
                    named.st_ino == pinned->status.st_ino)
               ? nullptr
               : pinned->descriptor_path;
}
