/* An input that is read over a long time. It stays readable if its path is unlinked or renamed
 * over, and tells if it has been written over in place. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_PINNED_FILE_H
#define SYMDEX_TOOLS_SYMBOLIZER_PINNED_FILE_H

#include "format/object/fingerprint.h"

struct pinned_file {
    int fd; /* -1 if there is no file */
    char descriptor_path[32];
    char *path;
    struct stat status;
    struct fingerprint fingerprint; /* has no ID if only `status` can vouch for the file */
};

/* `file` may be nullptr. Close `pinned` even after a failure. */
bool pinned_file_open(struct pinned_file *pinned, const struct object_file *file);
void pinned_file_close(struct pinned_file *pinned);

/* A new modification time alone is no change, if the build ID and the fingerprint still match. */
bool pinned_file_is_unchanged(struct pinned_file *pinned);

/* A path that opens the file if its own no longer does, or else nullptr. */
const char *pinned_file_get_substitute_path(const struct pinned_file *pinned);

#endif
