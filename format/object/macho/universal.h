/* Universal files: a big-endian table of slices, each a Mach-O file for one architecture. */
#ifndef SYMDEX_FORMAT_OBJECT_MACHO_UNIVERSAL_H
#define SYMDEX_FORMAT_OBJECT_MACHO_UNIVERSAL_H

#include "format/object/object_format.h"

bool universal_has_magic(const struct file_head *head);
uint64_t universal_get_first_slice_offset(const struct file_head *head);

/* Narrows a binary that spans a universal file to the slice for `arch`. */
bool universal_select_slice(struct object_file *binary, const char *arch, struct error *error);

#endif
