#include "convert/support/atomic_file.h"

#include "convert/container/container.h"
#include "format/object/object_file.h"
#include "format/support/file_io.h"
#include "format/support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <xxhash.h>

enum { LINK_ATTEMPTS = 100 };

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool set_write_error(const char *path, struct error *error)
{
    return error_set_errno(error, "cannot write %s", path);
}

bool path_is_standard_output(const char *path)
{
    /* A file that is merely where the output was redirected to is replaced like any other. */
    struct stat name, file, output;
    return strcmp(path, "-") == 0 ||
           (lstat(path, &name) == 0 && !S_ISREG(name.st_mode) && stat(path, &file) == 0 &&
            fstat(STDOUT_FILENO, &output) == 0 && is_same_file(&file, &output));
}

/* Truncates to a size that every system call still rejects with ENAMETOOLONG. */
struct path_buffer {
    char text[PATH_MAX + 1];
};

static const char *format_directory(const char *path, struct path_buffer *directory)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    snprintf(directory->text, sizeof directory->text, "%.*s",
             slash == path ? 1 : (int)(slash - path), path);
    return directory->text;
}

char *path_copy_directory(const char *path)
{
    return string_copy(format_directory(path, &(struct path_buffer){}));
}

bool directory_create(const char *path, mode_t mode, struct error *error)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return true;
    char *prefix = string_copy(path);
    for (char *slash = prefix; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(prefix, mode);
        *slash = '/';
    }
    memory_free(prefix);
    return mkdir(path, mode) == 0 || errno == EEXIST ||
           error_set_errno(error, "cannot create %s", path);
}

/* ---- Permissions ---- */

enum { GROUP_SHIFT = 3 };

/* In another group, a user may move from either class to the other. */
static mode_t deny_to_both_classes(mode_t denied)
{
    mode_t either = (denied | denied >> GROUP_SHIFT) & S_IRWXO;
    return either | either << GROUP_SHIFT;
}

void atomic_file_limit_access(struct atomic_file *file, const struct stat *source)
{
    mode_t denied = ~source->st_mode & (S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH);
    if (file->has_group && file->group != source->st_gid)
        denied = deny_to_both_classes(denied);
    if (denied != deny_to_both_classes(denied)) {
        file->has_group = true;
        file->group = source->st_gid;
    }
    file->denied |= denied;
}

void atomic_file_limit_access_by_path(struct atomic_file *file, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        atomic_file_limit_access(file, &status);
}

static bool apply_access_limit(const struct atomic_file *file, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    mode_t denied = file->denied, strict = deny_to_both_classes(denied);
    if (file->has_group && status.st_gid != file->group && status.st_mode & strict & ~denied &&
        fchown(fd, (uid_t)-1, file->group) != 0)
        denied = strict;
    /* A file system without permissions, such as FAT, refuses every change with EPERM. */
    return !(status.st_mode & denied) || fchmod(fd, status.st_mode & ACCESSPERMS & ~denied) == 0 ||
           errno == EPERM || errno == EOPNOTSUPP;
}

/* ---- Opening ---- */

bool atomic_file_create(const char *path, const char *directory, mode_t mode, struct error *error,
                        struct atomic_file *file)
{
    struct path_buffer parent;
    int fd = open(directory ? directory : format_directory(path, &parent),
                  O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (fd < 0 && errno == EOPNOTSUPP) /* NFS and FUSE have no nameless files */
        fd = memfd_create("symdex", MFD_CLOEXEC);
    *file = (struct atomic_file){.fd = fd, .path = path, .mode = mode};
    return fd >= 0 || set_write_error(path, error);
}

/* Fails if descriptors or memory run out: a binary must not then count as replaceable. */
static bool detect_kind_by_path(const char *path, struct error *error, enum file_kind *kind)
{
    *kind = FILE_OTHER;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return !errno_is_exhaustion(errno) || set_write_error(path, error);
    *kind = file_detect_kind(fd);
    close(fd);
    return true;
}

bool path_check_not_index(const char *path, struct error *error)
{
    enum file_kind kind = FILE_OTHER;
    if (strcmp(path, "-") != 0 && !detect_kind_by_path(path, error, &kind))
        return false;
    return kind != FILE_INDEX ||
           error_set(error, ERROR_INVALID_ARGUMENT,
                     "will not write %s: it is an index, which would be lost", path);
}

/* A gzip file may be a compressed binary, or an earlier output such as a profile. */
static bool is_compressed_binary(const char *path)
{
    struct error error = {};
    struct object_file binary;
    if (!container_open_object(path, nullptr, &error, &binary))
        return error.code != ERROR_WRONG_FORMAT;
    object_file_close(&binary);
    return true;
}

bool path_check_replaceable(const char *path, const char *input, struct error *error)
{
    struct stat status, input_status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (stat(input, &input_status) == 0 && is_same_file(&status, &input_status))
        return error_set(error, ERROR_INVALID_ARGUMENT, "will not write %s: it is the input", path);
    enum file_kind kind;
    if (!detect_kind_by_path(path, error, &kind))
        return false;
    return kind == FILE_OTHER || kind == FILE_INDEX || kind == FILE_GSYM ||
           (kind == FILE_GZIP && !is_compressed_binary(path)) ||
           error_set(error, ERROR_INVALID_ARGUMENT,
                     "will not write %s: it is a binary, which would be lost", path);
}

bool atomic_file_open(const char *path, const char *input, struct error *error,
                      struct atomic_file *file)
{
    *file = (struct atomic_file){.fd = -1, .path = path, .direct = true};
    struct stat status;
    bool exists = strcmp(path, "-") != 0 && stat(path, &status) == 0;
    if (exists && !path_check_replaceable(path, input, error))
        return false;
    if (path_is_standard_output(path)) {
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (exists && !S_ISREG(status.st_mode)) {
        file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else {
        bool created = atomic_file_create(path, nullptr, DEFFILEMODE, error, file);
        atomic_file_limit_access_by_path(file, input);
        return created;
    }
    if (file->fd < 0)
        return set_write_error(path, error);
    return !isatty(file->fd) ||
           error_set(error, ERROR_INVALID_ARGUMENT, "will not write binary data to a terminal");
}

bool atomic_file_write(const struct atomic_file *file, const void *bytes, size_t size,
                       struct error *error)
{
    return file_write_all(file->fd, bytes, size) || set_write_error(file->path, error);
}

void atomic_file_close(struct atomic_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

/* ---- Naming ---- */

static const char *format_temporary_path(const char *path, unsigned long long suffix,
                                         struct path_buffer *temporary)
{
    snprintf(temporary->text, sizeof temporary->text, "%.*s.symdex-%016llx.tmp",
             (int)(path_get_name(path) - path), path, suffix);
    return temporary->text;
}

/* Waits for the writer that holds the name. If the name outlives its writer, removes it. */
static bool remove_stale_temporary(const char *temporary)
{
    int fd = open(temporary, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT;
    struct stat held, named;
    bool ok =
        flock(fd, LOCK_EX) == 0 && fstat(fd, &held) == 0 &&
        (lstat(temporary, &named) != 0 || !is_same_file(&held, &named) || unlink(temporary) == 0);
    close(fd);
    return ok;
}

/* A link cannot replace a file, so that takes a temporary name and a rename. The name follows from
 * the path: if a writer is killed between the two steps, the next one removes the temporary file.
 */
static bool commit_by_link(const struct atomic_file *file)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", file->fd);
    if (linkat(AT_FDCWD, self, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW) == 0)
        return true;
    if (errno != EEXIST || flock(file->fd, LOCK_EX) != 0)
        return false;

    const char *name = path_get_name(file->path);
    struct path_buffer buffer;
    const char *temporary =
        format_temporary_path(file->path, XXH3_64bits(name, strlen(name)), &buffer);
    bool linked = false;
    for (int attempt = 0; attempt < LINK_ATTEMPTS; attempt++) {
        linked = linkat(AT_FDCWD, self, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0;
        if (linked || errno != EEXIST || !remove_stale_temporary(temporary))
            break;
    }
    bool ok = linked && rename(temporary, file->path) == 0;
    if (linked && !ok)
        unlink(temporary);
    flock(file->fd, LOCK_UN);
    return ok;
}

static bool copy_contents(int from, int to)
{
    off_t offset = 0;
    ssize_t count;
    while ((count = sendfile(to, from, &offset, 1 << 30)) > 0) {
    }
    return count == 0;
}

/* Other machines may share the directory without sharing its locks, so this name is random. */
static bool commit_by_copy(const struct atomic_file *file, struct error *error)
{
    unsigned long long suffix;
    if (getrandom(&suffix, sizeof suffix, 0) < 0)
        return set_write_error(file->path, error);
    struct path_buffer buffer;
    const char *temporary = format_temporary_path(file->path, suffix, &buffer);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode & ~file->denied);
    bool ok = (fd >= 0 && apply_access_limit(file, fd) && copy_contents(file->fd, fd)) ||
              set_write_error(file->path, error);
    if (fd >= 0) {
        /* NFS reports a full disk when the file is closed. */
        if (close(fd) != 0 || (ok && rename(temporary, file->path) != 0))
            ok = set_write_error(file->path, error);
        if (!ok)
            unlink(temporary);
    }
    return ok;
}

bool atomic_file_commit(const struct atomic_file *file, struct error *error)
{
    if (file->direct)
        return true;
    struct atomic_file limited = *file;
    atomic_file_limit_access_by_path(&limited, file->path);
    if (apply_access_limit(&limited, file->fd) && commit_by_link(file))
        return true;
    /* An interrupt waits until the temporary name is gone. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool ok = commit_by_copy(&limited, error);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return ok;
}
