/* Split DWARF. The skeletons are read first. Each is then looked for in a package, and else in its
 * own `.dwo`. A unit is used only if its DWO ID is the skeleton's. */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_SPLIT_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_SPLIT_H

#include "convert/extract/dwarf/state.h"

void read_split_units(struct dwarf_state *state);

/* clang's DWO ID ignores line numbers. So a `.dwo` that is newer than the binary is stale if one of
 * its source files has changed since the link. This adds those to the conversion's
 * `stale_dwo_ids`, once the model's paths are known. */
void find_stale_dwo_files(struct dwarf_state *state);

#endif
