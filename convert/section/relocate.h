/* Applies a relocatable ELF file's relocations to a debug section as it streams past. */
#ifndef SYMDEX_CONVERT_SECTION_RELOCATE_H
#define SYMDEX_CONVERT_SECTION_RELOCATE_H

#include "format/object/object_file.h"

/* No relocation touches more bytes than this. */
enum { RELOCATION_SIZE_MAX = 16 };

struct relocator;

/* nullptr if the section needs no relocating, or after a failure. */
struct relocator *relocator_create(const struct object_file *binary,
                                   const struct object_section *section, struct error *error);
void relocator_destroy(struct relocator *relocator);

/* `bytes` holds `size` decompressed bytes from `offset` of the section. Applies the relocations
 * that start in the first `start_limit` of them. Either RELOCATION_SIZE_MAX more follow those, or
 * the section ends with the window. Each call's `offset` is the last one's `offset + start_limit`.
 */
bool relocator_apply(struct relocator *relocator, uint64_t offset, uint8_t *bytes,
                     size_t start_limit, size_t size, struct error *error);

#endif
