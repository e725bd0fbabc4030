/*
 * Groups an index's functions and variables into compilation units, and writes the DWARF sections.
 *
 * The index does not record the original units. These are runs of neighbouring functions with one
 * build directory, of limited size, since a reader parses a whole unit for one address. A unit
 * refers to no other: it repeats the abstract instance of each function that it inlines.
 */
#ifndef SYMDEX_TOOLS_PRINT_DWARF_UNITS_H
#define SYMDEX_TOOLS_PRINT_DWARF_UNITS_H

#include "tools/print/dwarf/elf_writer.h"

symdex_status elf_write_dwarf(struct elf_writer *elf, const symdex *index);

#endif
