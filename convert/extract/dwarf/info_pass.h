/* A pass over `.debug_info`: each unit's root DIE says how to read the rest. */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_INFO_PASS_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_INFO_PASS_H

#include "convert/extract/dwarf/state.h"

struct info_pass {
    struct dwarf_state *state;
    const struct dwarf_file *file;
    const struct object_section *section;
    const u64_vector *unit_offsets; /* of the only units to read, rising; nullptr for all */
    unsigned jobs;
    struct background_task background_task;
    bool is_shared_only; /* reads only the DIEs that other units may refer to */

    /* For a package: finds a unit in its index. False if it is not there. */
    bool (*find_contributions)(void *context, const struct dwarf_unit *unit,
                               struct contributions *contributions);
    /* For split units: the skeleton that has an ID, or nullptr to skip the unit. */
    struct skeleton *(*find_skeleton)(void *context, uint64_t dwo_id);
    void *context;
};

void info_pass_run(const struct info_pass *pass);

#endif
