/*
 * Object files that are not plain files. A path may name one in any of these ways:
 *
 *     module.ko.xz                       a file compressed with gzip, xz or zstd
 *     base.apk!/lib/arm64-v8a/libx.so    a member of a ZIP archive
 *     libx.a(member.o)                   a member of a static archive
 *     -                                  standard input, if that is a regular file
 *
 * A path that exists is never taken for a member. Containers do not nest.
 */
#ifndef SYMDEX_CONVERT_CONTAINER_CONTAINER_H
#define SYMDEX_CONVERT_CONTAINER_CONTAINER_H

#include "convert/container/member.h"
#include "format/object/object_file.h"

#define STANDARD_INPUT_PATH "-"
#define ZIP_MEMBER_SEPARATOR "!/"

/* As object_file_open, for a plain file or any of the paths above. */
bool container_open_object(const char *path, const char *arch, struct error *error,
                           struct object_file *binary);

/* As container_open_object, without a search of the archive for `member`, which `path` names. */
bool container_open_member(const char *path, const struct container_member *member,
                           const char *arch, struct error *error, struct object_file *binary);

/* Whether `path` is one of those above, which object_file_open and symdex_open cannot read. */
bool container_is_required(const char *path);

/* The size of the prefix of `path` that names a file: less than all of it only for a member. */
size_t container_get_file_path_size(const char *path);

/* As file_open, for the file that holds what `path` names. */
int container_open_file(const char *path, struct error *error, struct stat *status);

/* The kind of the file, or of its content if it is compressed. */
enum file_kind container_detect_kind(const struct container_file *file);

/* Visits every member of a static archive or a ZIP archive. */
bool container_visit_members(const struct container_file *file, member_visitor *visit,
                             void *context, struct error *error);

#endif
