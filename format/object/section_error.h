/* Reports malformed data at an offset of a section. */
#ifndef SYMDEX_FORMAT_OBJECT_SECTION_ERROR_H
#define SYMDEX_FORMAT_OBJECT_SECTION_ERROR_H

#include "format/object/object_file.h"

/* Sets "FILE: SECTION at offset 0x1a: MESSAGE". Returns false. */
[[gnu::format(printf, 5, 6), gnu::cold]]
bool section_error_set(struct error *error, const struct object_file *binary, const char *section,
                       uint64_t offset, const char *format, ...);

#endif
