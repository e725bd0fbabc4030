/*
 * One pass over a section of units (`.debug_info`, `.debug_line`), on all threads.
 *
 * Decompression is serial, so the threads alternate: one decompresses a batch of whole units while
 * the others work on theirs. The bytes are then still in the cache of the core that reads them.
 * Batches in flight are bounded by their bytes, however many threads there are.
 */
#ifndef SYMDEX_CONVERT_SECTION_UNIT_PASS_H
#define SYMDEX_CONVERT_SECTION_UNIT_PASS_H

#include "convert/section/raw_unit.h"
#include "convert/section/stream.h"
#include "convert/support/conversion.h"

struct unit_pass {
    const struct object_file *file;
    const struct object_section *section; /* nullptr is an empty one */
    const u64_vector *unit_offsets;       /* of the only units to visit, rising; nullptr for all */
    unsigned jobs;
    /* `scratch` is `scratch_size` bytes, zero at first, that no other thread is using. */
    void (*visit)(void *context, void *scratch, const struct raw_unit *unit);
    void (*free_scratch)(void *scratch);
    size_t scratch_size;
    void *context;
    struct background_task background_task;
};

/* A broken compressed stream fails the conversion. A bad length loses the units from there on. */
void unit_pass_run(struct conversion *conversion, const struct unit_pass *pass);

#endif
