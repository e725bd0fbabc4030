/* Walks the DIEs of a unit, and adds its functions, inlined calls and variables to the model. */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_WALK_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_WALK_H

#include "convert/extract/dwarf/state.h"
#include "convert/model/record_batch.h"

/* Memory that one thread reuses between units. Start from `= {}`. */
struct walk_buffers {
    VECTOR(struct open_die) open_dies;
    VECTOR(struct open_subprogram) open_subprograms;
    VECTOR(struct extracted_call) calls;
    ranked_interval_vector ranges;
    VECTOR(struct range_claim) claims;
    struct intern_table chain_starts; /* indexes the batch's declarations */
    struct shared_die_writer shared;
};

void walk_buffers_free(struct walk_buffers *buffers);

/* Walks from `children`, which is after the root DIE. A malformed unit adds nothing. With
 * `is_shared_only`, it adds only the DIEs that other units may refer to. */
void walk_unit(struct dwarf_state *state, const struct dwarf_unit *unit,
               const struct unit_context *context, struct cursor children, bool is_shared_only,
               struct walk_buffers *buffers);

#endif
