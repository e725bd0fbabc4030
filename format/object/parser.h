/* Helpers for the parser of each object format. */
#ifndef SYMDEX_FORMAT_OBJECT_PARSER_H
#define SYMDEX_FORMAT_OBJECT_PARSER_H

#include "format/object/object_format.h"

/* Returns zeroed memory from calloc, or nullptr after a failure. */
void *object_file_allocate(const struct object_file *binary, size_t count, size_t size,
                           struct error *error);

/* Records an ID, unless it is a placeholder that many builds share. */
void object_file_set_id(struct object_file *binary, uint8_t kind, const uint8_t *bytes,
                        size_t size);

/* Records Go's build ID, if the code in `section_name` starts with one as a quoted string. */
bool object_file_read_go_id(struct object_file *binary, const char *section_name,
                            struct error *error);

#endif
