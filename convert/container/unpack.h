/* Opens a member of a container as an object file: in place if it is stored, and otherwise through
 * an unnamed temporary file. */
#ifndef SYMDEX_CONVERT_CONTAINER_UNPACK_H
#define SYMDEX_CONVERT_CONTAINER_UNPACK_H

#include "convert/container/member.h"
#include "format/object/object_file.h"

/* The kind of the member's decoded bytes. FILE_OTHER if its start cannot be decoded. */
enum file_kind member_detect_kind(const struct container_file *file,
                                  const struct container_member *member);

/* `file->path` names the member. The caller keeps `file->fd`. */
bool member_open_object(const struct container_file *file, const struct container_member *member,
                        const char *arch, struct error *error, struct object_file *binary);

/* An unnamed file in the temporary directory, to hold `subject`. -1 after a failure. */
int unpack_create_file(const char *subject, struct error *error);

#endif
