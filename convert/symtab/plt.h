/* Names PLT stubs, which no table does. A stub jumps through a slot of the GOT, and the dynamic
 * relocation that fills that slot names the function. Linkers differ in how they order stubs, so
 * this decodes the jump. */
#ifndef SYMDEX_CONVERT_SYMTAB_PLT_H
#define SYMDEX_CONVERT_SYMTAB_PLT_H

#include "convert/symtab/symbol_list.h"
#include "format/object/object_file.h"

/* Appends `NAME@plt` for each stub on x86-64 and AArch64. `name_offsets` has, for each index
 * in `.dynsym`, the offset of its name in the symbols' strings, or 0. */
bool plt_add_stubs(const struct object_file *binary, const u32_vector *name_offsets,
                   struct error *error, struct object_symbols *symbols);

#endif
