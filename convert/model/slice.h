/* A range of addresses with every overlap resolved: the unit of work of the writer. No function
 * range and no sequence crosses its ends, and where they fall depends on the input alone. */
#ifndef SYMDEX_CONVERT_MODEL_SLICE_H
#define SYMDEX_CONVERT_MODEL_SLICE_H

#include "format/support/interval_map.h"
#include "format/support/spill.h"

struct slice_function {
    uint64_t start, end, base;
    /* Of its part of the slice's `bytes`: each declaration's ID plus one, a 0, then its packed
     * inline tree. */
    uint32_t offset, size;
    uint32_t table;
    bool has_low_pc;
};

struct slice_sequence {
    uint64_t start, end;
    uint32_t offset, size; /* of its packed rows in the slice's `bytes` */
    uint32_t table;
};

/* Start from `= {}`, and reuse it. */
struct slice_contents {
    VECTOR(struct slice_function) functions;
    VECTOR(struct slice_sequence) sequences;
    interval_map function_owners; /* each value is an index in `functions` */
    interval_map line_owners;     /* each value is an index in `sequences` */
    byte_vector bytes;
};

struct slice {
    uint64_t start, end;
    struct spill_buffer contents;
};

/* Empties `contents` into a slice. */
void slice_store(struct slice *slice, struct slice_contents *contents);

/* Empties a slice into `contents`. */
void slice_load(struct slice *slice, struct slice_contents *contents);

void slice_contents_free(struct slice_contents *contents);

#endif
