/* Writes the row stream that rows.h describes, with its Huffman codes and its block table. */
#ifndef SYMDEX_FORMAT_INDEX_ROW_WRITER_H
#define SYMDEX_FORMAT_INDEX_ROW_WRITER_H

#include "format/index/huffman_writer.h"
#include "format/index/index_builder.h"
#include "format/index/rows.h"

struct line_base {
    uint32_t file, line;
};

struct row {
    uint64_t address;
    uint32_t function_range,
        inlined_call; /* each its number plus one, or 0; both first appear in order */
    bool has_location;
    uint32_t file, line, column, discriminator;
    /* With line 0: one more than the distance to the neighbouring row with a line, or 0. */
    uint64_t previous_distance, next_distance;
    struct line_base inner, outer;
};

struct block_start {
    uint64_t address;
    uint32_t offset; /* in the slice's tokens, or once they are encoded in its bytes */
    uint32_t function_range_count, inlined_call_count;
};
typedef VECTOR(struct block_start) block_start_vector;

/* Writes the rows of one slice of the addresses, whose function ranges and inlined calls count
 * from 1. The codes depend on all the rows, so it keeps its tokens until every slice has ended.
 * Start from
 * `= {.block_rows = ...}`. */
struct row_writer {
    uint32_t block_rows, left_in_block;
    uint64_t count;
    uint64_t address;
    struct row_state state;
    block_start_vector blocks;
    byte_vector tokens; /* a code and a token, then any plain bits as a ULEB128 */
    uint32_t counts[CODE_COUNT][TOKEN_COUNT];
};

/* A row ends where the next starts. */
void row_add(struct row_writer *writer, const struct row *row);

static inline bool row_is_continued_by(const struct row *a, const struct row *b)
{
    return a->function_range == b->function_range && a->inlined_call == b->inlined_call &&
           a->has_location == b->has_location && a->file == b->file && a->line == b->line &&
           a->column == b->column && a->discriminator == b->discriminator &&
           b->previous_distance ==
               (a->previous_distance ? a->previous_distance + (b->address - a->address) : 0) &&
           b->next_distance ==
               (a->next_distance ? a->next_distance - (b->address - a->address) : 0);
}

/* Adds `row` unless it only continues `*last`, the row that was added before. */
static inline void row_add_if_changed(struct row_writer *writer, struct row *last,
                                      const struct row *row)
{
    if (row_is_continued_by(last, row))
        return;
    row_add(writer, row);
    *last = *row;
}

/* How often each token occurs in all slices. Start from `= {}`. */
struct row_statistics {
    _Atomic uint64_t counts[CODE_COUNT][TOKEN_COUNT];
};

struct row_slice {
    struct spill_buffer stored; /* its block starts, then its tokens or its encoded bytes */
    uint64_t row_count;
    uint32_t function_range_count, inlined_call_count;
};

/* Ends the slice where the next has its first row, or at UINT64_MAX, and readies the writer for
 * another. Several writers may share `statistics`. */
void row_writer_end_slice(struct row_writer *writer, uint64_t end,
                          struct row_statistics *statistics, struct row_slice *slice);
void row_writer_free(struct row_writer *writer);

/* After every slice has ended: fills PART_CODES. */
void rows_fit_codes(const struct row_statistics *statistics,
                    struct huffman_encoder encoders[CODE_COUNT], struct index_builder *builder);

/* Slices may be encoded concurrently. */
void row_slice_encode(struct row_slice *slice, const struct huffman_encoder encoders[CODE_COUNT]);

/* Fills PART_BLOCKS and PART_ROWS from the encoded slices, in order. Set the first three fields. */
struct row_joiner {
    struct index_builder *builder;
    uint32_t block_rows;
    struct table_writer blocks; /* with BLOCK_SCHEMA */
    uint64_t row_count, function_range_count, inlined_call_count;
    block_start_vector block_starts;
    byte_vector bytes;
};

/* Frees the slice. */
void row_joiner_add(struct row_joiner *joiner, struct row_slice *slice);
void row_joiner_finish(struct row_joiner *joiner);

/* All the steps after the last row, for an index of one slice. Frees the writer. */
void row_writer_finish(struct row_writer *writer, struct index_builder *builder);

#endif
