/* DWARF's constants: elfutils' <dwarf.h>, and those that it lacks. */
#ifndef SYMDEX_FORMAT_SUPPORT_DWARF_CONSTANTS_H
#define SYMDEX_FORMAT_SUPPORT_DWARF_CONSTANTS_H

#include <dwarf.h>

enum { AT_GNU_DISCRIMINATOR = 0x2136 };

#endif
