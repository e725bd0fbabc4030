/*
 * Rows: one address-sorted stream that gives, for each address range, its function range, its
 * innermost inlined call and its source location. The stream is split into blocks of a fixed number
 * of rows, regardless of function boundaries, so a lookup decodes one short block.
 *
 * A line is a delta from a line base that the lookup reads anyway: the declaration of the innermost
 * or of the outermost function. So it needs no file, and is small even at the start of a block.
 *
 *     row: op [inlined call] [flags [discriminator] [2 distances]] [file] [line] [column] length
 */
#ifndef SYMDEX_FORMAT_INDEX_ROWS_H
#define SYMDEX_FORMAT_INDEX_ROWS_H

#include "format/index/header.h"
#include "format/index/huffman.h"
#include "format/index/table.h"

enum { BLOCK_ROWS_MAX = 32 }; /* so that no block is longer than a chunk */

/* The Huffman codes, in the order that the index stores them. */
enum row_code {
    CODE_LINE_INNER, /* the first four follow enum line_base_kind */
    CODE_LINE_OUTER,
    CODE_LINE_OTHER,
    CODE_LINE_NEW_FILE,
    CODE_LINE_ENTERED, /* for LINE_BASE_INNER in a row that changes the inlined call */
    CODE_OP,
    CODE_INLINED_CALL,
    CODE_ROW_FLAGS,
    CODE_DISCRIMINATOR,
    CODE_DISTANCE,
    CODE_FILE,
    CODE_COLUMN,
    CODE_LENGTH,
    CODE_COUNT
};

/* An op packs a scope_op, a line_base_kind and OP_HAS_ROW_FLAGS. */
enum {
    OP_SCOPE_MASK = 0xf,
    OP_LINE_BASE_SHIFT = 4,
    OP_LINE_BASE_MASK = 3,
    OP_HAS_ROW_FLAGS = 0x40
};

/* How a row changes the inlined call. An op from SCOPE_OP_NEAR on selects the newest call so far,
 * plus the op, minus SCOPE_OP_NEWEST. SCOPE_OP_FAR is followed by an explicit delta. */
enum scope_op {
    SCOPE_OP_KEEP = 0,
    SCOPE_OP_CLEAR = 1,
    SCOPE_OP_FAR = 2,
    SCOPE_OP_NEAR = 3,
    SCOPE_OP_NEWEST = 10
};

/* What a row's file and line are relative to. */
enum line_base_kind {
    LINE_BASE_INNER,    /* the declaration of the innermost function */
    LINE_BASE_OUTER,    /* the declaration of the outermost function */
    LINE_BASE_OTHER,    /* the last row of this kind or of LINE_BASE_NEW_FILE */
    LINE_BASE_NEW_FILE, /* an explicit file, and line 0 */
};

enum {
    ROW_HAS_DISCRIMINATOR = 0x01,
    ROW_NEW_FUNCTION_RANGE = 0x02,
    ROW_NO_FUNCTION_RANGE = 0x04,
    ROW_NO_LOCATION = 0x08,
    ROW_LINE_ZERO = 0x10,
};

/* A line offset for each line_base_kind. As a vector it is updated in a register, with no branch.
 */
typedef uint32_t line_offsets [[gnu::vector_size(16)]];

/* The decoder state that carries over from row to row within a block. */
struct row_state {
    uint32_t function_range_count, inlined_call_count; /* referenced so far */
    uint32_t inlined_call;                             /* a link, or 0 outside inlined code */
    uint32_t other_file;
    line_offsets lines; /* the last of each line_base_kind */
};

/* A decoded row, whose line is still relative to its line base. */
struct coded_row {
    struct row_state state;
    uint64_t start, end;
    uint32_t row_flags, discriminator;
    uint32_t line_base_kind; /* LINE_BASE_NEW_FILE is decoded as LINE_BASE_OTHER */
    uint32_t column;
    uint64_t previous_distance, next_distance; /* with ROW_LINE_ZERO: as in struct row */
};

/* The link (index plus one) to the row's function range, or 0 if it has none. */
static inline uint32_t row_get_function_range(const struct coded_row *row)
{
    return row->row_flags & ROW_NO_FUNCTION_RANGE ? 0 : row->state.function_range_count;
}

static inline uint64_t rows_count_in_block(const struct part *rows, uint64_t block_index)
{
    uint64_t remaining = rows->count - block_index * rows->parameter;
    return remaining < rows->parameter ? remaining : rows->parameter;
}

/* Returns false to stop the iteration. */
typedef bool row_visitor(void *context, uint64_t row_index, const struct coded_row *row);

/* Visits the rows from `*row_index` on, in address order. If a row is malformed or fails its
 * checksum, sets `*row_index` to it and returns false. */
bool rows_visit(const struct image *image, const struct part *parts,
                const struct huffman_decoder *decoders, uint64_t *row_index, row_visitor *visit,
                void *context);

/* Builds `decoders`, and checks that the block count matches the row count. */
bool rows_open(const struct image *image, const struct part *parts,
               struct huffman_decoder decoders[CODE_COUNT]);

/* Positions `bits` before the first row of `block`, and sets `row->end` to that row's start.
 * Returns false if the block is out of bounds or fails its checksum. */
ALWAYS_INLINE bool rows_start_block(const struct image *image, const struct part *rows,
                                    const struct record *block, struct bit_reader *bits,
                                    struct coded_row *row)
{
    uint64_t offset = block->at[BLOCK_OFFSET];
    if (UNLIKELY(offset > rows->size))
        return false;
    *bits = (struct bit_reader){.bytes = image->bytes + rows->offset, .position = offset * 8};
    row->state =
        (struct row_state){.function_range_count = (uint32_t)block->at[BLOCK_FUNCTION_RANGES],
                           .inlined_call_count = (uint32_t)block->at[BLOCK_INLINED_CALLS]};
    row->end = block->at[BLOCK_ADDRESS];
    return LIKELY(image_is_window_verified(image, rows->offset + offset)) ||
           image_verify_window(image, rows->offset + offset);
}

/* All ones if `condition` holds, for branchless selection: row fields defeat branch prediction. */
ALWAYS_INLINE uint32_t make_mask(bool condition)
{
    return -(uint32_t)condition;
}

/* What an op, without OP_HAS_ROW_FLAGS, does to the state: masks of all ones or all zeros. */
struct op_effects {
    alignas(64) line_offsets kept_lines; /* the offsets that are not reset */
    line_offsets changed_line;           /* the offset that takes the row's delta */
    uint32_t kept_call, selected_call;
    uint32_t line_code, line_base_kind; /* as in struct coded_row */
    uint32_t distance;                  /* unless it is SCOPE_OP_FAR */
};

[[gnu::visibility("hidden")]] /* so that no access goes through the GOT */
extern const struct op_effects op_effects[OP_HAS_ROW_FLAGS];

/* `distance` is relative to the newest inlined call. SCOPE_OP_KEEP and SCOPE_OP_CLEAR ignore it. */
ALWAYS_INLINE void row_state_apply_scope_op(struct row_state *state, unsigned op, uint32_t distance)
{
    const struct op_effects *effects = &op_effects[op % OP_HAS_ROW_FLAGS];
    state->inlined_call = (state->inlined_call & effects->kept_call) |
                          ((state->inlined_call_count + distance) & effects->selected_call);
    state->inlined_call_count = state->inlined_call > state->inlined_call_count
                                    ? state->inlined_call
                                    : state->inlined_call_count;
    state->lines &= effects->kept_lines;
}

ALWAYS_INLINE enum row_code select_line_code(unsigned op)
{
    return op_effects[op % OP_HAS_ROW_FLAGS].line_code;
}

ALWAYS_INLINE void row_read_location(const struct huffman_decoder *decoders, unsigned op,
                                     bool has_line, struct bit_reader *bits, struct coded_row *row)
{
    const struct op_effects *effects = &op_effects[op % OP_HAS_ROW_FLAGS];
    if (UNLIKELY(effects->line_code == CODE_LINE_NEW_FILE)) {
        row->state.other_file = (uint32_t)decode_value(&decoders[CODE_FILE], bits);
        row->state.lines &= ~effects->changed_line;
        bit_reader_refill(bits);
    }
    row->line_base_kind = effects->line_base_kind;
    if (has_line)
        row->state.lines +=
            effects->changed_line &
            (uint32_t)zigzag_decode(decode_value(&decoders[effects->line_code], bits));
    row->column = (uint32_t)decode_value(&decoders[CODE_COLUMN], bits);
}

ALWAYS_INLINE void row_read_flags(const struct huffman_decoder *decoders, unsigned op,
                                  struct bit_reader *bits, struct coded_row *row)
{
    uint32_t row_flags = row->row_flags = (uint32_t)decode_value(&decoders[CODE_ROW_FLAGS], bits);
    if (row_flags & ROW_HAS_DISCRIMINATOR)
        row->discriminator = (uint32_t)decode_value(&decoders[CODE_DISCRIMINATOR], bits);
    bit_reader_refill(bits);
    row->state.function_range_count += row_flags & ROW_NEW_FUNCTION_RANGE ? 1 : 0;
    if (row_flags & ROW_NEW_FUNCTION_RANGE)
        row->state.lines &= (line_offsets){UINT32_MAX, 0, UINT32_MAX}; /* LINE_BASE_OUTER */
    if (row_flags & ROW_LINE_ZERO) {
        row->previous_distance = decode_value(&decoders[CODE_DISTANCE], bits);
        row->next_distance = decode_value(&decoders[CODE_DISTANCE], bits);
        bit_reader_refill(bits);
    }
    if (!(row_flags & ROW_NO_LOCATION))
        row_read_location(decoders, op, !(row_flags & ROW_LINE_ZERO), bits, row);
}

/* Decodes the next row, which the block must have. Returns false if it overruns the part. */
ALWAYS_INLINE bool row_read(const struct huffman_decoder *decoders, const struct part *rows,
                            struct bit_reader *bits, struct coded_row *row)
{
    static_assert(VALUES_PER_REFILL >= 5,
                  "op, inlined call, line, column and length share a refill");
    bit_reader_refill(bits);
    unsigned op = decode_token(&decoders[CODE_OP], bits);
    uint32_t distance = op_effects[op % OP_HAS_ROW_FLAGS].distance;
    if (UNLIKELY(distance == (uint32_t)(SCOPE_OP_FAR - SCOPE_OP_NEWEST)))
        distance = zigzag_decode(decode_value(&decoders[CODE_INLINED_CALL], bits));
    row_state_apply_scope_op(&row->state, op, distance);
    row->row_flags = row->discriminator = 0;
    if (UNLIKELY(op & OP_HAS_ROW_FLAGS))
        row_read_flags(decoders, op, bits, row);
    else
        row_read_location(decoders, op, true, bits, row);
    row->start = row->end;
    row->end += decode_value(&decoders[CODE_LENGTH], bits);
    return bits->position <= rows->size * 8;
}

#endif
