/* The frames of many addresses: looked up together, and then taken in the addresses' order. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_FRAME_BATCH_H
#define SYMDEX_TOOLS_SYMBOLIZER_FRAME_BATCH_H

#include "format/support/vector.h"
#include "tools/symbolizer/frames.h"

struct frame_span {
    uint32_t first, count; /* `first` is UINT32_MAX if the address has no stored result */
};

/* A frame without its reserved fields. */
struct stored_frame {
    uint8_t bytes[offsetof(symdex_frame, reserved)];
};

/* Start from `= {}`, fill `addresses`, and reuse it. */
struct frame_batch {
    u64_vector addresses;
    VECTOR(struct frame_span) spans; /* for each address */
    VECTOR(struct stored_frame) frames;
    size_t next_index;
};

void frame_batch_run(struct frame_batch *batch, const symdex *index, unsigned flags);

/* Gives the frames of the next address, if that is `address`. False if the caller must look it up:
 * also after a failure, or once the batch holds its limit of frames. */
bool frame_batch_take(struct frame_batch *batch, uint64_t address, struct frames *frames);

void frame_batch_deinit(struct frame_batch *batch);

#endif
