/* The headings are those of SPEC.md. */
#include "tests/support/reference_decoder.h"
#include "format/support/memory.h"
#include "tests/support/reference_index.h"

#include <stdio.h>
#include <xxhash.h>
#include <zstd.h>

/* ---- Conventions ---- */

struct reference_stream {
    const uint8_t *bytes;
    uint64_t size;     /* in bytes */
    uint64_t position; /* in bits */
};

static uint64_t read_bits(struct reference_stream *stream, uint64_t bits)
{
    REQUIRE(bits <= 64 && stream->position + bits <= 8 * stream->size);
    uint64_t value = 0;
    for (uint64_t i = 0; i < bits; i++, stream->position++)
        value |= (uint64_t)(stream->bytes[stream->position / 8] >> stream->position % 8 & 1) << i;
    return value;
}

static uint64_t read_uleb(struct reference_stream *stream)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        REQUIRE(shift < 64);
        value |= read_bits(stream, 7) << shift;
        if (!read_bits(stream, 1))
            return value;
    }
}

static uint32_t zigzag_decode(uint64_t number)
{
    return (uint32_t)(number % 2 ? -((number + 1) / 2) : number / 2);
}

static struct reference_stream create_stream(const struct reference_part *part, uint64_t offset)
{
    return (struct reference_stream){part->bytes, part->size, 8 * offset};
}

/* ---- The file ---- */

static uint64_t read_field(const struct reference_index *index, uint64_t offset, uint64_t size)
{
    return read_bits(&(struct reference_stream){index->file.items, index->file.count, 8 * offset},
                     8 * size);
}

static void check_content(const struct reference_index *index)
{
    const uint8_t *bytes = index->file.items;
    uint64_t size = read_field(index, 16, 8), hash = read_field(index, 24, 8),
             chunks = (size + 4095) / 4096;
    REQUIRE(memcmp(bytes, "\x89SYMDEX\n", 8) == 0);
    REQUIRE(size >= 192 + 128 && index->file.count == size + 4 * chunks);
    REQUIRE(hash == XXH3_64bits(bytes + 32, size - 32));
    for (uint64_t n = 0; n < chunks; n++) {
        uint64_t sum = XXH3_64bits_withSeed(bytes + 4096 * n, MIN(4096, size - 4096 * n), hash + n);
        REQUIRE(read_field(index, size + 4 * n, 4) == (uint32_t)sum);
    }
    for (uint64_t offset = size - 128; offset < size; offset++)
        REQUIRE(bytes[offset] == 0);
}

static void read_header(struct reference_index *index)
{
    index->info = (symdex_info){.size = index->file.count,
                                .format_version = (uint32_t)read_field(index, 8, 4),
                                .flags = (uint32_t)read_field(index, 32, 4),
                                .detail = (symdex_detail)read_field(index, 36, 1),
                                .missing = (uint32_t)read_field(index, 37, 1),
                                .address_size = (uint32_t)read_field(index, 38, 1),
                                .arch = (const char *)index->file.items + 40,
                                .id_kind = (symdex_id_kind)read_field(index, 56, 1),
                                .id_size = read_field(index, 57, 1),
                                .id = index->file.items + 64};
    REQUIRE(index->info.format_version == 1 && read_field(index, 55, 1) == 0);

    for (uint64_t i = 0; i < read_field(index, 12, 4); i++) {
        uint64_t entry = 192 + 32 * i;
        uint64_t kind = read_field(index, entry, 4);
        uint64_t offset = read_field(index, entry + 16, 8), size = read_field(index, entry + 24, 8);
        bool known = kind >= CODES && kind < KIND_COUNT,
             required = read_field(index, entry + 4, 4) & 1;
        REQUIRE(known == required && offset + size <= read_field(index, 16, 8) - 128);
        if (known)
            index->parts[kind] =
                (struct reference_part){.bytes = index->file.items + offset,
                                        .size = size,
                                        .count = read_field(index, entry + 8, 4),
                                        .parameter = read_field(index, entry + 12, 4)};
    }
}

/* ---- Tables ---- */

/* For each table, the size of each column's base. */
static const char *const base_sizes[KIND_COUNT] = {
    [BLOCKS] = "8444",      [FUNCTION_RANGES] = "8440", [INLINED_CALLS] = "044",
    [CALL_SITES] = "44400", [FUNCTIONS] = "4444",       [SYMBOLS] = "8400040",
    [FILES] = "0",          [PATH_BLOCKS] = "80",       [NAME_BLOCKS] = "80",
    [SECTIONS] = "8040",    [SEGMENTS] = "80000"};

static void read_table(struct reference_part *table, const char *sizes)
{
    table->records = memory_allocate_zeroed(table->count + 1, sizeof *table->records);
    struct reference_stream group_headers = create_stream(table, 0);
    for (uint64_t first = 0; first < table->count; first += 64) {
        struct reference_stream fields = create_stream(table, read_bits(&group_headers, 32));
        uint64_t widths[COLUMNS_MAX] = {}, bases[COLUMNS_MAX] = {};
        for (size_t column = 0; sizes[column]; column++)
            widths[column] = read_bits(&group_headers, 8);
        for (size_t column = 0; sizes[column]; column++)
            bases[column] = read_bits(&group_headers, 8 * (uint64_t)(sizes[column] - '0'));
        for (uint64_t n = first; n < MIN(first + 64, table->count); n++) {
            for (size_t column = 0; sizes[column]; column++)
                table->records[n].columns[column] =
                    bases[column] + read_bits(&fields, widths[column]);
        }
    }
}

/* ---- Strings ---- */

static void read_string_block(const uint8_t *frame, size_t frame_size, char **strings, size_t count)
{
    size_t size = ZSTD_getFrameContentSize(frame, frame_size);
    REQUIRE(size <= 64 << 20);
    uint8_t *bytes = memory_allocate(size);
    REQUIRE(ZSTD_decompress(bytes, size, frame, frame_size) == size);
    struct reference_stream lengths = {bytes, size, 0}, text = lengths;
    for (size_t i = 0; i < 2 * count; i++)
        read_uleb(&text);
    const char *previous = "";
    for (size_t i = 0; i < count; i++) {
        uint64_t prefix_size = read_uleb(&lengths), suffix_size = read_uleb(&lengths);
        REQUIRE(prefix_size <= strlen(previous) && suffix_size <= size);
        strings[i] =
            memcpy(memory_allocate_zeroed(prefix_size + suffix_size + 1, 1), previous, prefix_size);
        for (uint64_t position = prefix_size; position < prefix_size + suffix_size; position++)
            strings[i][position] = (char)read_bits(&text, 8);
        previous = strings[i];
    }
    free(bytes);
}

static void read_strings(struct reference_index *index, enum reference_part_kind kind,
                         enum reference_part_kind blocks)
{
    struct reference_part *part = &index->parts[kind];
    REQUIRE(part->parameter <= 12 && part->count > 0);
    part->strings = (char **)memory_allocate_zeroed(part->count, sizeof *part->strings);
    uint64_t block_size = UINT64_C(1) << part->parameter;
    for (uint64_t first = 0; first < part->count; first += block_size) {
        const union reference_record *block = get_record(index, blocks, first / block_size);
        REQUIRE(block->strings.offset + block->strings.size <= part->size);
        read_string_block(part->bytes + block->strings.offset, block->strings.size,
                          part->strings + first, MIN(block_size, part->count - first));
    }
    REQUIRE(part->strings[0][0] == '\0');
    for (uint64_t n = 1; n < part->count; n++)
        REQUIRE(strcmp(part->strings[n - 1], part->strings[n]) < (kind == NAMES ? 0 : 1));
}

/* ---- Huffman codes ---- */

static void read_code(const struct reference_part *codes, uint64_t code_index,
                      struct reference_code *code)
{
    unsigned codeword = 0, kraft_sum = 0;
    for (unsigned length = 0; length <= 9; length++, codeword <<= 1) {
        struct reference_stream stream = create_stream(codes, 121 * code_index);
        for (unsigned token = 0; token < TOKEN_COUNT; token++) {
            if (read_bits(&stream, 4) != length + 1)
                continue;
            code->codewords[code->count].token = token;
            code->codewords[code->count].length = length;
            code->codewords[code->count++].codeword = codeword++;
            kraft_sum += 512U >> length;
        }
    }
    REQUIRE(kraft_sum == 512);
}

static uint64_t read_value(struct reference_stream *stream, const struct reference_code *code)
{
    unsigned codeword = 0, length = 0;
    for (size_t i = 0;; i++) {
        REQUIRE(i < code->count);
        for (; length < code->codewords[i].length; length++)
            codeword = codeword << 1 | (unsigned)read_bits(stream, 1);
        if (codeword != code->codewords[i].codeword)
            continue;
        uint64_t token = code->codewords[i].token;
        if (token < 128)
            return token;
        uint64_t exponent = (token - 128) / 2 + 6;
        return ((2 + token % 2) << exponent) + read_bits(stream, exponent);
    }
}

/* ---- Rows ---- */

struct reference_state {
    struct reference_stream stream;
    uint64_t start;
    uint32_t function_range_count, inlined_call_count, inlined_call, other_file, lines[3];
};

#define READ(code) read_value(&state->stream, &index->codes[code])

static void read_location(const struct reference_index *index, struct reference_state *state,
                          uint64_t op, bool line_zero, struct reference_index_row *row)
{
    uint64_t scope_op = op & 15, line_base_kind = op >> 4 & 3;
    uint64_t code = line_base_kind == INNER && scope_op != 0 ? LINE_ENTERED : line_base_kind;
    if (line_base_kind == NEW_FILE) {
        state->other_file = (uint32_t)READ(FILE_INDEX);
        state->lines[OTHER] = 0;
        line_base_kind = OTHER;
    }
    if (!line_zero)
        state->lines[line_base_kind] += zigzag_decode(READ(code));
    row->column = (uint32_t)READ(COLUMN);
    row->file = state->other_file;
    row->line = state->lines[line_base_kind];
    if (line_base_kind != OTHER) {
        REQUIRE(line_base_kind == OUTER || row->inlined_call != 0);
        const union reference_record *function = get_function(
            index, row->function_range, line_base_kind == INNER ? row->inlined_call : 0);
        row->file = (uint32_t)function->function.file;
        row->line += (uint32_t)function->function.line;
    }
    if (line_zero)
        row->line = 0;
}

static struct reference_index_row read_row(const struct reference_index *index,
                                           struct reference_state *state)
{
    struct reference_index_row row = {.start = state->start};
    uint64_t op = READ(OP);
    uint32_t scope_op = op & 15;
    REQUIRE(op < 128);
    if (scope_op == 1)
        state->inlined_call = 0;
    if (scope_op == 2)
        state->inlined_call = state->inlined_call_count + zigzag_decode(READ(INLINED_CALL));
    if (scope_op >= 3)
        state->inlined_call = state->inlined_call_count + scope_op - 10;
    if (scope_op != 0) {
        state->lines[INNER] = 0;
        state->inlined_call_count = MAX(state->inlined_call_count, state->inlined_call);
    }

    uint64_t row_flags = op & 64 ? READ(ROW_FLAGS) : 0;
    row.discriminator = row_flags & 1 ? (uint32_t)READ(DISCRIMINATOR) : 0;
    if (row_flags & 2) {
        state->function_range_count++;
        state->lines[OUTER] = 0;
    }
    if (row_flags & 16) {
        row.previous_distance = READ(DISTANCE);
        row.next_distance = READ(DISTANCE);
    }
    row.function_range = row_flags & 4 ? 0 : state->function_range_count;
    row.inlined_call = state->inlined_call;
    row.has_location = !(row_flags & 8);
    REQUIRE(row.function_range || !row.inlined_call);
    if (row.has_location)
        read_location(index, state, op, row_flags & 16, &row);
    state->start += READ(LENGTH);
    return row;
}

static void read_rows(struct reference_index *index)
{
    const struct reference_part *rows = &index->parts[ROWS];
    REQUIRE(rows->parameter >= 1 && rows->parameter <= 32);
    struct reference_state state = {};
    for (uint64_t n = 0; n < rows->count; n++) {
        if (n % rows->parameter == 0) {
            const union reference_record *block = get_record(index, BLOCKS, n / rows->parameter);
            REQUIRE(n == 0 || (block->block.address == state.start &&
                               block->block.function_range_count == state.function_range_count &&
                               block->block.inlined_call_count == state.inlined_call_count));
            state = (struct reference_state){
                .stream = create_stream(rows, block->block.offset),
                .start = block->block.address,
                .function_range_count = (uint32_t)block->block.function_range_count,
                .inlined_call_count = (uint32_t)block->block.inlined_call_count};
        }
        VECTOR_PUSH(&index->rows, read_row(index, &state));
    }
    REQUIRE(rows->count == 0 || state.start == UINT64_MAX);
}

/* ---- Opening ---- */

static void read_segments(struct reference_index *index)
{
    for (uint64_t n = 0; n < index->parts[SEGMENTS].count; n++) {
        const union reference_record *from = get_record(index, SEGMENTS, n);
        VECTOR_PUSH(&index->segments,
                    (symdex_segment){from->segment.address, from->segment.size,
                                     from->segment.file_offset, from->segment.file_size,
                                     (uint32_t)from->segment.permissions, 0});
    }
    index->info.segments = index->segments.items;
    index->info.segment_count = index->segments.count;
}

struct reference_index *reference_open(const char *file_path)
{
    struct reference_index *index = memory_allocate_zeroed(1, sizeof *index);
    FILE *file = fopen(file_path, "rb");
    REQUIRE(file != nullptr);
    for (int byte; (byte = getc(file)) != EOF;)
        VECTOR_PUSH(&index->file, (uint8_t)byte);
    fclose(file);

    check_content(index);
    read_header(index);
    for (size_t kind = CODES; kind < KIND_COUNT; kind++) {
        REQUIRE(index->parts[kind].bytes != nullptr);
        if (base_sizes[kind])
            read_table(&index->parts[kind], base_sizes[kind]);
    }
    read_strings(index, PATHS, PATH_BLOCKS);
    read_strings(index, NAMES, NAME_BLOCKS);
    for (size_t code = 0; code < CODE_COUNT; code++)
        read_code(&index->parts[CODES], code, &index->codes[code]);
    read_rows(index);
    read_segments(index);
    index->info.symbol_count = index->parts[SYMBOLS].count;
    index->info.section_count = index->parts[SECTIONS].count;
    return index;
}

void reference_close(struct reference_index *index)
{
    for (struct reference_part *part = index->parts; part < index->parts + KIND_COUNT; part++) {
        for (uint64_t n = 0; part->strings && n < part->count; n++)
            free(part->strings[n]);
        free((void *)part->strings);
        free(part->records);
    }
    VECTOR_FREE(&index->rows);
    VECTOR_FREE(&index->segments);
    VECTOR_FREE(&index->file);
    free(index);
}
