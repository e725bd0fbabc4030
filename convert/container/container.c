#include "convert/container/container.h"

#include "convert/container/ar.h"
#include "convert/container/unpack.h"
#include "convert/container/zip.h"
#include "convert/support/guards.h"
#include "format/object/debug_file_paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* ---- Paths ---- */

size_t container_get_file_path_size(const char *path)
{
    size_t size = strlen(path);
    bool may_be_archive_member = size > 0 && path[size - 1] == ')';
    if (size >= PATH_MAX || !(may_be_archive_member || strstr(path, ZIP_MEMBER_SEPARATOR)) ||
        access(path, F_OK) == 0)
        return size;
    char prefix[PATH_MAX];
    for (size_t i = 0; i < size; i++) {
        struct stat status;
        prefix[i] = '\0';
        if (((path[i] == '!' && path[i + 1] == '/') || (may_be_archive_member && path[i] == '(')) &&
            stat(prefix, &status) == 0 && S_ISREG(status.st_mode))
            return i;
        prefix[i] = path[i];
    }
    return size;
}

static int open_standard_input(struct error *error, struct stat *status)
{
    if (fstat(STDIN_FILENO, status) != 0 || !S_ISREG(status->st_mode)) {
        error_set(error, ERROR_WRONG_FORMAT, "standard input is not a regular file");
        return -1;
    }
    int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        error_set_errno(error, "cannot open standard input");
    return fd;
}

int container_open_file(const char *path, struct error *error, struct stat *status)
{
    if (strcmp(path, STANDARD_INPUT_PATH) == 0)
        return open_standard_input(error, status);
    size_t size = container_get_file_path_size(path);
    if (!path[size])
        return file_open(path, error, status);
    char file_path[PATH_MAX];
    snprintf(file_path, sizeof file_path, "%.*s", (int)size, path);
    return file_open(file_path, error, status);
}

static bool open_container(const char *path, struct error *error, struct container_file *file)
{
    struct stat status;
    *file = (struct container_file){.fd = container_open_file(path, error, &status), .path = path};
    if (file->fd >= 0)
        file->size = (uint64_t)status.st_size;
    return file->fd >= 0;
}

/* ---- Files ---- */

/* The whole file, as the one member of itself. */
static struct container_member get_content(const struct container_file *file)
{
    enum file_kind kind = file_detect_kind(file->fd);
    return (struct container_member){.size = file->size,
                                     .encoding = kind == FILE_GZIP   ? MEMBER_GZIP
                                                 : kind == FILE_XZ   ? MEMBER_XZ
                                                 : kind == FILE_ZSTD ? MEMBER_ZSTD
                                                                     : MEMBER_STORED};
}

enum file_kind container_detect_kind(const struct container_file *file)
{
    struct container_member content = get_content(file);
    if (content.encoding == MEMBER_STORED)
        return file_detect_kind(file->fd);
    enum file_kind kind = member_detect_kind(file, &content);
    return file_kind_is_object(kind) ? kind : FILE_OTHER;
}

bool container_is_required(const char *path)
{
    if (strcmp(path, STANDARD_INPUT_PATH) == 0 || path[container_get_file_path_size(path)])
        return true;
    struct container_file file;
    if (!open_container(path, &(struct error){}, &file))
        return false;
    bool is_compressed = get_content(&file).encoding != MEMBER_STORED;
    close(file.fd);
    return is_compressed;
}

/* ---- Members ---- */

static bool visit_members(const struct container_file *file, const char *name,
                          member_visitor *visit, void *context, struct error *error)
{
    enum file_kind kind = file_detect_kind(file->fd);
    if (kind == FILE_ZIP)
        return zip_visit_members(file, name, visit, context, error);
    if (kind == FILE_ARCHIVE)
        return ar_visit_members(file, name, visit, context, error);
    return error_set(error, ERROR_WRONG_FORMAT, "%s is neither a static archive nor a ZIP archive",
                     file->path);
}

bool container_visit_members(const struct container_file *file, member_visitor *visit,
                             void *context, struct error *error)
{
    return visit_members(file, nullptr, visit, context, error);
}

struct member_search {
    struct container_member member;
    size_t match_count;
};

static bool record_match(void *context, const char *, const struct container_member *member)
{
    struct member_search *search = context;
    search->member = *member;
    search->match_count++;
    return false;
}

/* A relative name in a thin archive starts at the archive's directory. */
static bool open_external_member(const char *archive_path, const char *name, const char *arch,
                                 struct error *error, struct object_file *binary)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", *name == '/' ? 0 : path_get_directory_size(archive_path),
             archive_path, name);
    return object_file_open(path, arch, error, binary);
}

/* The archive's path is the first `file_path_size` bytes of `file->path`. */
static bool open_named_member(const struct container_file *file, size_t file_path_size,
                              const char *arch, struct error *error, struct object_file *binary)
{
    char archive_path[PATH_MAX], name[PATH_MAX];
    const char *rest = file->path + file_path_size;
    bool is_zip = *rest == '!';
    snprintf(archive_path, sizeof archive_path, "%.*s", (int)file_path_size, file->path);
    snprintf(name, sizeof name, "%.*s", (int)strlen(rest) - 2, rest + (is_zip ? 2 : 1));
    const struct container_file archive = {file->fd, file->size, archive_path};
    struct member_search search = {};
    if (!visit_members(&archive, name, record_match, &search, error))
        return false;
    if (search.match_count == 0)
        return error_set(error, ERROR_NOT_FOUND, "%s has no member %s", archive_path, name);
    if (search.match_count > 1)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "%s has %zu members named %s; extract the right one", archive_path,
                         search.match_count, name);
    return search.member.encoding == MEMBER_EXTERNAL
               ? open_external_member(archive_path, name, arch, error, binary)
               : member_open_object(file, &search.member, arch, error, binary);
}

bool container_open_member(const char *path, const struct container_member *member,
                           const char *arch, struct error *error, struct object_file *binary)
{
    *binary = (struct object_file){.fd = -1};
    struct container_file file;
    if (!open_container(path, error, &file))
        return false;
    DEFER(close_descriptor, &file.fd);
    return member_open_object(&file, member, arch, error, binary);
}

bool container_open_object(const char *path, const char *arch, struct error *error,
                           struct object_file *binary)
{
    *binary = (struct object_file){.fd = -1};
    struct container_file file;
    if (!open_container(path, error, &file))
        return false;
    size_t file_path_size = container_get_file_path_size(path);
    struct container_member content = get_content(&file);
    if (!path[file_path_size] && content.encoding == MEMBER_STORED)
        return object_file_adopt(file.fd, file.size, path, arch, error, binary);
    DEFER(close_descriptor, &file.fd);
    return path[file_path_size] ? open_named_member(&file, file_path_size, arch, error, binary)
                                : member_open_object(&file, &content, arch, error, binary);
}
