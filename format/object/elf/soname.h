/* The name by which the dynamic loader knows a shared library. */
#ifndef SYMDEX_FORMAT_OBJECT_ELF_SONAME_H
#define SYMDEX_FORMAT_OBJECT_ELF_SONAME_H

#include "format/object/object_file.h"

#include <limits.h>

enum { SONAME_SIZE = NAME_MAX + 1 };

/* Reads DT_SONAME without any directory, which may be a build path. Gives "" and returns false if
 * `binary` has none that is a valid file name, or is not ELF. Only a failed read sets `error`. */
bool elf_read_soname(const struct object_file *binary, struct error *error,
                     char soname[SONAME_SIZE]);

#endif
