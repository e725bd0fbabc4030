/*
 * How an extractor adds to the model. A thread takes a batch for each unit of its input, adds
 * functions, sequences and variables to it, and then commits or discards them together.
 *
 * Addresses are those of the file with the debug information: the batch applies the layout.
 */
#ifndef SYMDEX_CONVERT_MODEL_RECORD_BATCH_H
#define SYMDEX_CONVERT_MODEL_RECORD_BATCH_H

#include "convert/model/model.h"

struct extracted_call {
    uint32_t
        parent; /* the index plus one of the call that it is inlined into, which is earlier; or 0 */
    uint32_t file, line, column, discriminator; /* of the call site */
    bool has_low_pc;
    uint64_t low_pc;
    uint64_t declaration; /* a handle for the batch's `find_declaration` */
};

struct extracted_function {
    uint64_t priority; /* where functions overlap, the greatest wins; no two have the same */
    uint64_t low_pc;
    bool has_low_pc;
    uint32_t table;       /* the ID of the line table with its lines and its calls' files, or 0 */
    uint64_t declaration; /* a handle, as in a call */
    uint64_t unverified_end; /* discarded code may lie at any lower address */
    const struct ranked_interval *ranges;
    size_t range_count;
    const struct extracted_call *calls;
    size_t call_count;
    const struct ranked_interval
        *call_ranges; /* each value and priority is a call's index plus one */
    size_t call_range_count;
};

struct extracted_sequence {
    /* At least one, in address order. Two share an address only if the second has line 0 and the
     * first does not. */
    const struct line_row *rows;
    size_t row_count;
    uint64_t end;
    uint64_t position; /* in the input; where sequences overlap, the earliest wins */
    uint32_t table;
    uint32_t first_line;
    uint32_t flags; /* SEQUENCE_* */
};

struct local_index {
    uint32_t generation, index;
};

/* Assigns consecutive indexes to the distinct small numbers that one record uses. */
struct local_numbering {
    VECTOR(struct local_index) entries;
    uint32_t generation, count;
};

struct record_batch {
    struct model *model;
    /* The unit's declarations. A handle is an index in them, unless `find_declaration` is set: then
     * that adds one if needed, and returns its index. Only calls that have code are asked for. */
    VECTOR(struct unit_declaration) declarations;
    uint32_t (*find_declaration)(void *context, uint64_t handle);
    void *context;

    /* The rest is private. */
    struct sorter_batch records[4];
    size_t committed_counts[4];
    struct flattener flattener;
    interval_map own_ranges, inline_ranges;
    struct inline_tree tree;
    u32_vector call_indexes, visible_calls;
    struct local_numbering declaration_numbering, file_numbering;
    byte_vector packed_declarations, packed_files, packed_body, packed_record;
    struct record_batch *next_idle;
};

struct record_batch *record_batch_take(struct model *model);

/* Keeps or drops what was added since the batch was taken, and gives it back. */
void record_batch_return(struct record_batch *batch, bool commits);

/* Moves the records of all batches into the model. None may be taken. */
void model_flush_batches(struct model *model);

/* False if one of its ranges is 4 GiB or more. */
bool record_batch_add_function(struct record_batch *batch,
                               const struct extracted_function *function);

/* An unverified sequence needs model_verify_functions to have run. */
void record_batch_add_sequence(struct record_batch *batch,
                               const struct extracted_sequence *sequence);

/* Of the variables at one address, the one with the least `rank` wins. */
void record_batch_add_variable(struct record_batch *batch, uint64_t address, uint64_t rank,
                               const struct unit_declaration *declaration);

/* Whether a function or sequence at `address` could be discarded code, or lie in an overlay. */
bool model_is_address_unverified(const struct model *model, uint64_t address);

#endif
