/* The vDSO: a shared library that the kernel maps into each process, and that has no file. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_VDSO_H
#define SYMDEX_TOOLS_SYMBOLIZER_VDSO_H

#include "format/support/error.h"
#include "query/symdex.h"

/* Copies the vDSO that process `pid` has at `mapping` to a memfd. -1 after a failure. */
int vdso_copy(unsigned pid, const symdex_mapping *mapping, struct error *error);

#endif
