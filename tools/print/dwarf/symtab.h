/* The debug file's `.symtab` and `.strtab`. */
#ifndef SYMDEX_TOOLS_PRINT_DWARF_SYMTAB_H
#define SYMDEX_TOOLS_PRINT_DWARF_SYMTAB_H

#include "tools/print/dwarf/elf_writer.h"

symdex_status elf_write_symtab(struct elf_writer *elf, const symdex *index);

#endif
