/* A DWARF package (`.dwp`): all the split units in one file, streamed in its own order. */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_PACKAGE_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_PACKAGE_H

#include "convert/extract/dwarf/state.h"

/* Reads the package, if one has any of the skeletons' units. `rejection_reason` says why a skeleton
 * that is still not found was not in it. */
void read_package(struct dwarf_state *state, struct error *rejection_reason);

#endif
