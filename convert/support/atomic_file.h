/*
 * An output file that is linked into its directory only when it is complete. Whenever the process
 * dies, and however many others write the same path, a reader finds there the old file or a
 * complete new one. The atomic_file functions allocate nothing, so they need no scope. The caller
 * must keep SIGXFSZ from ending the process.
 *
 *     struct atomic_file file;
 *     bool ok = atomic_file_open(path, input, &error, &file) && produce(file.fd) &&
 *               atomic_file_commit(&file, &error);
 *     atomic_file_close(&file);
 */
#ifndef SYMDEX_CONVERT_SUPPORT_ATOMIC_FILE_H
#define SYMDEX_CONVERT_SUPPORT_ATOMIC_FILE_H

#include "format/support/error.h"

#include <stddef.h>
#include <sys/stat.h>

struct atomic_file {
    int fd;           /* write here */
    const char *path; /* borrowed */
    mode_t mode;
    mode_t denied;  /* the permissions that some source of the file does not grant */
    bool has_group; /* a source treats the members of `group` differently from others */
    gid_t group;
    bool direct; /* `fd` is the destination itself */
};

/* For an output that the user named. "-", a device or a pipe is written directly. Refuses to
 * replace `input`, any other binary, or a directory. Call atomic_file_close even after a failure.
 */
bool atomic_file_open(const char *path, const char *input, struct error *error,
                      struct atomic_file *file);

/* For a path that we chose: whatever is there will be replaced. The unnamed file is created in
 * `directory`, which should be on the same file system; nullptr is the path's own. `mode` is
 * subject to the umask. */
bool atomic_file_create(const char *path, const char *directory, mode_t mode, struct error *error,
                        struct atomic_file *file);

/* Makes the file no more accessible to its group and to others than `source` is. The file that it
 * replaces is always such a source, and so is atomic_file_open's `input`. */
void atomic_file_limit_access(struct atomic_file *file, const struct stat *source);

/* Calls atomic_file_limit_access if `path` is a regular file. */
void atomic_file_limit_access_by_path(struct atomic_file *file, const char *path);

bool atomic_file_write(const struct atomic_file *file, const void *bytes, size_t size,
                       struct error *error);

/* Links the file at its path, and replaces any file there. */
bool atomic_file_commit(const struct atomic_file *file, struct error *error);

/* Closes the descriptor. A file that was not committed is discarded. */
void atomic_file_close(struct atomic_file *file);

/* Fails if `path` is `input` or another binary, by whatever name. */
bool path_check_replaceable(const char *path, const char *input, struct error *error);

/* Fails if `path` is an index, which an output in another format must not replace. */
bool path_check_not_index(const char *path, struct error *error);

/* Whether atomic_file_open would write to standard output. */
bool path_is_standard_output(const char *path);

/* The directory that holds a path, from memory_allocate. */
char *path_copy_directory(const char *path);

/* Like `mkdir -p`. */
bool directory_create(const char *path, mode_t mode, struct error *error);

#endif
