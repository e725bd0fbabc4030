/* Each encoding reads back what was written, on seeded random input. */
#include "format/index/row_writer.h"
#include "format/index/string_writer.h"
#include "format/object/identity.h"
#include "format/support/memory.h"
#include "format/support/vector.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>

struct opened_index {
    byte_vector index;
    struct header header;
    struct image image;
};

static void open_builder(struct index_builder *builder, struct opened_index *opened)
{
    builder->header.id.kind = ID_GNU;
    builder->header.address_size = 8;
    opened->index = index_builder_finish(builder);
    struct header *header = &opened->header;
    cr_assert_eq(header_read(opened->index.items, opened->index.count, header), HEADER_OK);
    opened->image = (struct image){};
    cr_assert(image_init(&opened->image, opened->index.items, header->content_size,
                         header->content_hash));
}

static void close_index(struct opened_index *opened)
{
    image_deinit(&opened->image);
    free(opened->index.items);
}

static void check_table(const struct opened_index *opened, const struct record *records,
                        size_t count, size_t *fast_read_count)
{
    const struct part *table = &opened->header.parts[PART_SYMBOLS];
    struct record decoded;
    for (size_t i = 0; i < count; i++) {
        cr_assert(table_read(&opened->image, table, SYMBOL_SCHEMA, i, &decoded));
        cr_assert_arr_eq(decoded.at, records[i].at, SYMBOL_SCHEMA.columns * sizeof *decoded.at);
        decoded = (struct record){};
        if (table_read_fast(&opened->image, table, SYMBOL_SCHEMA, i, &decoded)) {
            cr_assert_arr_eq(decoded.at, records[i].at, SYMBOL_SCHEMA.columns * sizeof *decoded.at);
            ++*fast_read_count;
        }
        for (uint64_t key = records[i].at[0] - 1; key != records[i].at[0] + 2; key++) {
            size_t expected = 0;
            while (expected < count && records[expected].at[0] <= key)
                expected++;
            uint64_t found;
            cr_assert(table_find_upper_bound(&opened->image, table, SYMBOL_SCHEMA, key, &found));
            cr_assert_eq(found, expected);
        }
    }
    cr_assert_not(table_read(&opened->image, table, SYMBOL_SCHEMA, count, &decoded));
}

Test(format, tables_hold_values_of_every_width_and_can_be_searched)
{
    size_t fast_read_count = 0;
    for (unsigned round = 0; round < 130; round++) {
        unsigned seed = round;
        unsigned max_width = round % 65;
        size_t count = random_below(&seed, 200);
        struct record records[200] = {};
        struct table_writer writer = {.schema = SYMBOL_SCHEMA};
        for (size_t i = 0; i < count; i++) {
            records[i].at[0] =
                (i ? records[i - 1].at[0] : 0) + random_bits(&seed, MIN(max_width, 56));
            for (unsigned column = 1; column < writer.schema.columns; column++)
                records[i].at[column] = random_bits(&seed, max_width);
            table_add(&writer, &records[i]);
        }
        struct index_builder builder = {};
        table_finish(&writer, &builder.header.parts[PART_SYMBOLS], &builder.parts[PART_SYMBOLS]);
        struct opened_index opened;
        open_builder(&builder, &opened);
        check_table(&opened, records, count, &fast_read_count);
        close_index(&opened);
    }
    cr_assert_gt(fast_read_count, 1000);
}

Test(format, a_code_stays_short_and_complete_however_skewed_its_counts)
{
    for (unsigned used = 0; used <= TOKEN_COUNT; used++) {
        uint64_t counts[TOKEN_COUNT] = {};
        for (unsigned token = 0; token < used; token++)
            counts[token] = UINT64_C(1) << token % 40;
        struct huffman_encoder encoder;
        struct huffman_decoder decoder;
        uint8_t stored[CODE_STORED_SIZE];
        huffman_encoder_init(counts, &encoder, stored);
        cr_assert(huffman_decoder_init(stored, &decoder));
        for (unsigned token = 0; token < used; token++) {
            struct bit_reader reader = {.window = encoder.codewords[token]};
            cr_assert_eq(decode_token(&decoder, &reader), token);
            cr_assert_eq(reader.position, encoder.lengths[token]);
        }
        stored[0] ^= 1;
        cr_assert_not(huffman_decoder_init(stored, &decoder));
    }
}

static struct row generate_row(unsigned *seed, const struct row *last,
                               uint32_t *function_range_count)
{
    struct row row = {.address = last->address + random_bits(seed, 40), .outer = last->outer};
    if (random_below(seed, 8)) {
        if (!last->function_range || !random_below(seed, 6)) {
            ++*function_range_count;
            row.outer = (struct line_base){(uint32_t)random_below(seed, 3),
                                           (uint32_t)random_bits(seed, 32)};
        }
        row.function_range = *function_range_count;
        row.inlined_call =
            random_below(seed, 2) ? last->inlined_call : (uint32_t)random_bits(seed, 9);
        row.inner = (struct line_base){row.inlined_call % 3, row.inlined_call * 7};
    }
    row.has_location = random_below(seed, 10);
    if (row.has_location) {
        row.file = (uint32_t)random_below(seed, 4);
        row.line = (uint32_t)random_bits(seed, 32);
        row.column = (uint32_t)random_bits(seed, 32);
        row.discriminator = random_below(seed, 4) ? 0 : (uint32_t)random_bits(seed, 32);
        row.previous_distance = row.line ? 0 : random_bits(seed, 64);
        row.next_distance = row.line ? 0 : random_bits(seed, 64);
    }
    return row;
}

static void check_row(const struct coded_row *decoded, const struct row *row, uint64_t end)
{
    cr_assert(decoded->start == row->address && decoded->end == end);
    cr_assert_eq(decoded->row_flags & ROW_NO_FUNCTION_RANGE ? 0
                                                            : decoded->state.function_range_count,
                 row->function_range);
    cr_assert_eq(decoded->state.inlined_call, row->inlined_call);
    cr_assert_eq(!(decoded->row_flags & ROW_NO_LOCATION), row->has_location);
    if (!row->has_location)
        return;
    const struct line_base line_bases[] = {row->inner, row->outer, {decoded->state.other_file, 0}};
    cr_assert_eq(line_bases[decoded->line_base_kind].file, row->file);
    cr_assert(decoded->column == row->column && decoded->discriminator == row->discriminator);
    if (decoded->row_flags & ROW_LINE_ZERO)
        cr_assert(row->line == 0 && decoded->previous_distance == row->previous_distance &&
                  decoded->next_distance == row->next_distance);
    else
        cr_assert_eq(line_bases[decoded->line_base_kind].line +
                         decoded->state.lines[decoded->line_base_kind],
                     row->line);
}

Test(format, rows_round_trip_at_every_block_size)
{
    enum { COUNT = 1000 };
    static struct row rows[COUNT];
    static struct row_writer writer;
    static struct huffman_decoder decoders[CODE_COUNT];
    for (unsigned block_rows = 1; block_rows <= BLOCK_ROWS_MAX; block_rows++) {
        unsigned seed = block_rows;
        uint32_t function_range_count = 0;
        writer = (struct row_writer){.block_rows = block_rows};
        for (size_t i = 0; i < COUNT; i++) {
            rows[i] =
                generate_row(&seed, i ? &rows[i - 1] : &(struct row){}, &function_range_count);
            row_add(&writer, &rows[i]);
        }
        struct index_builder builder = {};
        row_writer_finish(&writer, &builder);
        struct opened_index opened;
        open_builder(&builder, &opened);
        const struct part *parts = opened.header.parts;
        cr_assert(rows_open(&opened.image, parts, decoders));
        struct bit_reader bits = {};
        struct coded_row decoded = {};
        for (size_t i = 0; i < COUNT; i++) {
            struct record block;
            if (i % block_rows == 0) {
                cr_assert(table_read(&opened.image, &parts[PART_BLOCKS], BLOCK_SCHEMA,
                                     i / block_rows, &block));
                cr_assert(
                    rows_start_block(&opened.image, &parts[PART_ROWS], &block, &bits, &decoded));
            }
            cr_assert(row_read(decoders, &parts[PART_ROWS], &bits, &decoded));
            check_row(&decoded, &rows[i], i + 1 < COUNT ? rows[i + 1].address : UINT64_MAX);
        }
        close_index(&opened);
    }
}

Test(format, strings_round_trip_with_any_common_prefix)
{
    enum { COUNT = 64, SIZE = 100 };
    ZSTD_CCtx *compression_context = ZSTD_createCCtx();
    ZSTD_DCtx *decompression_context = ZSTD_createDCtx();
    for (unsigned round = 0; round < 200; round++) {
        unsigned seed = round;
        char storage[COUNT][SIZE] = {};
        struct string_view strings[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            size_t size = random_below(&seed, SIZE);
            for (size_t at = 0; at < size; at++)
                storage[i][at] = random_below(&seed, 40) ? 'a' : '\xff';
            strings[i] = (struct string_view){storage[i], (uint32_t)size};
        }
        byte_vector scratch = {};
        byte_vector frame = {};
        string_block_write(compression_context, strings, COUNT, &scratch, &frame);
        struct string_block *block;
        cr_assert_eq(string_block_decode(decompression_context, frame.items, frame.count, COUNT,
                                         nullptr, &block),
                     ERROR_NONE);
        for (size_t i = 0; i < COUNT; i++)
            cr_assert_str_eq(string_block_get(block, i), storage[i]);
        cr_assert_eq(string_block_decode(decompression_context, frame.items, frame.count - 1, COUNT,
                                         nullptr, &block),
                     ERROR_MALFORMED);
        free(block);
        free(scratch.items);
        free(frame.items);
    }
    ZSTD_freeCCtx(compression_context);
    ZSTD_freeDCtx(decompression_context);
}
