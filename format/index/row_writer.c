#include "format/index/row_writer.h"

enum { VALUES_PER_ROW_MAX = 10, BUFFERED_TOKEN_SIZE_MAX = 2 + ULEB_SIZE_MAX };

ALWAYS_INLINE uint8_t *append_token(struct row_writer *writer, uint8_t *at, enum row_code code,
                                    uint64_t value)
{
    unsigned token = get_token(value);
    writer->counts[code][token]++;
    *at++ = (uint8_t)code;
    *at++ = (uint8_t)token;
    if (token < DIRECT_TOKENS)
        return at;
    return store_uleb(at, value & ~(UINT64_MAX << count_extra_bits(token)));
}

static unsigned choose_scope_op(const struct row_state *state, uint32_t inlined_call)
{
    if (inlined_call == state->inlined_call)
        return SCOPE_OP_KEEP;
    if (inlined_call == 0)
        return SCOPE_OP_CLEAR;
    uint32_t scope_op = inlined_call - state->inlined_call_count + SCOPE_OP_NEWEST;
    return scope_op >= SCOPE_OP_NEAR && scope_op <= OP_SCOPE_MASK ? scope_op : SCOPE_OP_FAR;
}

static unsigned choose_row_flags(const struct row_state *state, const struct row *row)
{
    unsigned row_flags = 0;
    if (row->function_range != state->function_range_count && row->function_range)
        row_flags |= ROW_NEW_FUNCTION_RANGE;
    if (!row->function_range)
        row_flags |= ROW_NO_FUNCTION_RANGE;
    if (!row->has_location)
        return row_flags | ROW_NO_LOCATION;
    return row_flags | (row->discriminator ? ROW_HAS_DISCRIMINATOR : 0) |
           (row->line ? 0 : ROW_LINE_ZERO);
}

/* Takes the place from which the line is the least change. Naming a file counts as a large one. */
static enum line_base_kind choose_line_base_kind(const struct row_state *state,
                                                 const struct row *row, uint32_t *line_delta)
{
    const struct line_base from[] = {
        [LINE_BASE_INNER] = {row->inner.file, row->inner.line + state->lines[LINE_BASE_INNER]},
        [LINE_BASE_OUTER] = {row->outer.file, row->outer.line + state->lines[LINE_BASE_OUTER]},
        [LINE_BASE_OTHER] = {state->other_file, state->lines[LINE_BASE_OTHER]},
    };
    enum line_base_kind best = LINE_BASE_NEW_FILE;
    uint32_t min_value = UINT32_MAX;
    *line_delta = row->line;
    enum line_base_kind first = row->inlined_call     ? LINE_BASE_INNER
                                : row->function_range ? LINE_BASE_OUTER
                                                      : LINE_BASE_OTHER;
    for (enum line_base_kind line_base_kind = first; line_base_kind < LINE_BASE_NEW_FILE;
         line_base_kind++) {
        uint32_t cost = row->line ? zigzag_encode(row->line - from[line_base_kind].line) : 0;
        if (from[line_base_kind].file == row->file && cost < min_value / 2) {
            best = line_base_kind;
            min_value = cost;
            *line_delta = row->line - from[line_base_kind].line;
        }
    }
    return best;
}

static uint8_t *append_location(struct row_writer *writer, uint8_t *at, const struct row *row,
                                unsigned op, uint32_t line_delta)
{
    struct row_state *state = &writer->state;
    enum line_base_kind line_base_kind = op >> OP_LINE_BASE_SHIFT & OP_LINE_BASE_MASK;
    if (row->discriminator)
        at = append_token(writer, at, CODE_DISCRIMINATOR, row->discriminator);
    if (!row->line) {
        at = append_token(writer, at, CODE_DISTANCE, row->previous_distance);
        at = append_token(writer, at, CODE_DISTANCE, row->next_distance);
    }
    if (line_base_kind == LINE_BASE_NEW_FILE) {
        at = append_token(writer, at, CODE_FILE, row->file);
        state->other_file = row->file;
        state->lines[line_base_kind = LINE_BASE_OTHER] = 0;
    }
    if (row->line) {
        at = append_token(writer, at, select_line_code(op), zigzag_encode(line_delta));
        state->lines[line_base_kind] += line_delta;
    }
    return append_token(writer, at, CODE_COLUMN, row->column);
}

/* Ends the last row. Returns where the next token goes. */
ALWAYS_INLINE uint8_t *append_length(struct row_writer *writer, uint64_t end)
{
    uint8_t *at =
        VECTOR_RESERVE(&writer->tokens, (size_t)VALUES_PER_ROW_MAX * BUFFERED_TOKEN_SIZE_MAX);
    return writer->count ? append_token(writer, at, CODE_LENGTH, end - writer->address) : at;
}

void row_add(struct row_writer *writer, const struct row *row)
{
    struct row_state *state = &writer->state;
    uint8_t *at = append_length(writer, row->address);
    if (writer->left_in_block-- == 0) {
        struct block_start block = {row->address, (uint32_t)(at - writer->tokens.items),
                                    state->function_range_count, state->inlined_call_count};
        VECTOR_PUSH(&writer->blocks, block);
        *state = (struct row_state){.function_range_count = state->function_range_count,
                                    .inlined_call_count = state->inlined_call_count};
        writer->left_in_block = writer->block_rows - 1;
    }
    writer->count++;
    writer->address = row->address;

    unsigned scope_op = choose_scope_op(state, row->inlined_call);
    unsigned row_flags = choose_row_flags(state, row);
    uint32_t distance = row->inlined_call - state->inlined_call_count;
    row_state_apply_scope_op(state, scope_op, distance);
    if (row_flags & ROW_NEW_FUNCTION_RANGE) {
        state->function_range_count++;
        state->lines[LINE_BASE_OUTER] = 0;
    }
    uint32_t line_delta = 0;
    enum line_base_kind line_base_kind =
        row->has_location ? choose_line_base_kind(state, row, &line_delta) : LINE_BASE_OUTER;
    unsigned op =
        scope_op | line_base_kind << OP_LINE_BASE_SHIFT | (row_flags ? OP_HAS_ROW_FLAGS : 0);
    at = append_token(writer, at, CODE_OP, op);
    if (scope_op == SCOPE_OP_FAR)
        at = append_token(writer, at, CODE_INLINED_CALL, zigzag_encode(distance));
    if (row_flags)
        at = append_token(writer, at, CODE_ROW_FLAGS, row_flags);
    if (row->has_location)
        at = append_location(writer, at, row, op, line_delta);
    writer->tokens.count = (size_t)(at - writer->tokens.items);
}

static void encode_block(const struct huffman_encoder *encoders, struct cursor tokens,
                         byte_vector *output)
{
    /* A word and its plain bits are less than five times as long as they were when kept. */
    struct bit_writer bits = bits_begin(output, 5 * cursor_get_remaining(&tokens));
    while (cursor_get_remaining(&tokens)) {
        const struct huffman_encoder *encoder = &encoders[*tokens.at++];
        unsigned token = *tokens.at++;
        bits_write_short(&bits, encoder->codewords[token], encoder->lengths[token]);
        if (token >= DIRECT_TOKENS)
            bits_write(&bits, cursor_read_uleb(&tokens), count_extra_bits(token));
    }
    bits_end(&bits, output);
}

static void store_slice(struct row_slice *slice, block_start_vector *blocks, byte_vector *bytes)
{
    if (bytes->count > UINT32_MAX)
        memory_fail_overflow("the size of the rows");
    byte_vector packed = {};
    struct block_start previous = {};
    VECTOR_FOR_EACH (block, blocks) {
        const uint64_t steps[] = {block->address - previous.address,
                                  block->offset - previous.offset,
                                  block->function_range_count - previous.function_range_count,
                                  block->inlined_call_count - previous.inlined_call_count};
        byte_vector_append_ulebs(&packed, steps, ARRAY_SIZE(steps));
        previous = *block;
    }
    blocks->count = 0;
    SPILL_STORE_VECTOR(&slice->stored, &packed);
    SPILL_STORE_VECTOR(&slice->stored, bytes);
    spill_buffer_finish(&slice->stored);
    VECTOR_FREE(&packed);
}

static void load_slice(struct row_slice *slice, block_start_vector *blocks, byte_vector *bytes)
{
    uint64_t offset = 0;
    SPILL_LOAD_VECTOR(&slice->stored, &offset, bytes);
    struct block_start block = {};
    blocks->count = 0;
    for (struct cursor at = cursor_create(bytes->items, bytes->count, false);
         cursor_get_remaining(&at);) {
        block.address += cursor_read_uleb(&at);
        block.offset += (uint32_t)cursor_read_uleb(&at);
        block.function_range_count += (uint32_t)cursor_read_uleb(&at);
        block.inlined_call_count += (uint32_t)cursor_read_uleb(&at);
        VECTOR_PUSH(blocks, block);
    }
    SPILL_LOAD_VECTOR(&slice->stored, &offset, bytes);
    spill_buffer_free(&slice->stored);
}

void row_writer_end_slice(struct row_writer *writer, uint64_t end,
                          struct row_statistics *statistics, struct row_slice *slice)
{
    /* Rows of no length fill the block, so that the next slice starts one. */
    for (uint32_t left = end < UINT64_MAX ? writer->left_in_block : 0; left; left--)
        row_add(writer, &(struct row){.address = end});
    const uint8_t *last = append_length(writer, end);
    writer->tokens.count = (size_t)(last - writer->tokens.items);
    *slice = (struct row_slice){.row_count = writer->count,
                                .function_range_count = writer->state.function_range_count,
                                .inlined_call_count = writer->state.inlined_call_count};
    store_slice(slice, &writer->blocks, &writer->tokens);
    for (size_t code = 0; code < CODE_COUNT; code++)
        for (size_t token = 0; token < TOKEN_COUNT; token++)
            if (writer->counts[code][token])
                statistics->counts[code][token] += writer->counts[code][token];
    *writer = (struct row_writer){
        .block_rows = writer->block_rows, .blocks = writer->blocks, .tokens = writer->tokens};
}

void row_writer_free(struct row_writer *writer)
{
    VECTOR_FREE(&writer->blocks);
    VECTOR_FREE(&writer->tokens);
}

void rows_fit_codes(const struct row_statistics *statistics,
                    struct huffman_encoder encoders[CODE_COUNT], struct index_builder *builder)
{
    for (size_t code = 0; code < CODE_COUNT; code++) {
        uint64_t counts[TOKEN_COUNT];
        for (size_t token = 0; token < TOKEN_COUNT; token++)
            counts[token] = statistics->counts[code][token];
        uint8_t stored[CODE_STORED_SIZE];
        huffman_encoder_init(counts, &encoders[code], stored);
        spill_buffer_append(&builder->parts[PART_CODES], stored, sizeof stored);
    }
    builder->header.parts[PART_CODES].count = CODE_COUNT;
}

void row_slice_encode(struct row_slice *slice, const struct huffman_encoder encoders[CODE_COUNT])
{
    block_start_vector blocks = {};
    byte_vector tokens = {};
    byte_vector bytes = {};
    load_slice(slice, &blocks, &tokens);
    (void)VECTOR_RESERVE(&bytes, tokens.count / 3);
    for (size_t i = 0; i < blocks.count; i++) {
        size_t start = blocks.items[i].offset;
        size_t end = i + 1 < blocks.count ? blocks.items[i + 1].offset : tokens.count;
        blocks.items[i].offset = (uint32_t)bytes.count;
        encode_block(encoders, cursor_create(tokens.items + start, end - start, false), &bytes);
    }
    store_slice(slice, &blocks, &bytes);
    VECTOR_FREE(&blocks);
    VECTOR_FREE(&tokens);
    VECTOR_FREE(&bytes);
}

void row_joiner_add(struct row_joiner *joiner, struct row_slice *slice)
{
    struct spill_buffer *rows = &joiner->builder->parts[PART_ROWS];
    load_slice(slice, &joiner->block_starts, &joiner->bytes);
    VECTOR_FOR_EACH (block, &joiner->block_starts)
        table_add(&joiner->blocks,
                  &(struct record){{block->address, rows->size + block->offset,
                                    joiner->function_range_count + block->function_range_count,
                                    joiner->inlined_call_count + block->inlined_call_count}});
    spill_buffer_append(rows, joiner->bytes.items, joiner->bytes.count);
    joiner->row_count += slice->row_count;
    joiner->function_range_count += slice->function_range_count;
    joiner->inlined_call_count += slice->inlined_call_count;
    if (joiner->row_count > UINT32_MAX)
        memory_fail_overflow("the number of rows");
}

void row_joiner_finish(struct row_joiner *joiner)
{
    struct index_builder *builder = joiner->builder;
    index_builder_add_table(builder, PART_BLOCKS, &joiner->blocks);
    builder->header.parts[PART_ROWS].count = (uint32_t)joiner->row_count;
    builder->header.parts[PART_ROWS].parameter = joiner->block_rows;
    VECTOR_FREE(&joiner->block_starts);
    VECTOR_FREE(&joiner->bytes);
}

void row_writer_finish(struct row_writer *writer, struct index_builder *builder)
{
    struct row_statistics statistics = {};
    struct row_slice slice;
    struct huffman_encoder encoders[CODE_COUNT];
    row_writer_end_slice(writer, UINT64_MAX, &statistics, &slice);
    row_writer_free(writer);
    rows_fit_codes(&statistics, encoders, builder);
    row_slice_encode(&slice, encoders);
    struct row_joiner joiner = {
        .builder = builder, .block_rows = writer->block_rows, .blocks = {.schema = BLOCK_SCHEMA}};
    row_joiner_add(&joiner, &slice);
    row_joiner_finish(&joiner);
}
