/* Decodes each row to its absolute location, and encodes it again with the output's indexes. */
#include "convert/reduce/reduce.h"
#include "convert/reduce/reduction.h"
#include "format/support/hints.h"
#include "format/support/memory.h"

struct row_transcoder {
    const struct reduction *reduction;
    struct row_writer writer;
    struct table_writer function_ranges;
    struct row last_written;
    uint32_t function_range, inlined_call; /* the source's links for `outer` and `inner` */
    struct line_base inner, outer;         /* with the output's path indexes */
};

static struct line_base read_line_base(const struct reduction *reduction, uint64_t function_index)
{
    struct record function = reduction_read_record(reduction, PART_FUNCTIONS, function_index);
    return (struct line_base){reduction_renumber(reduction, PART_PATHS, function.at[FUNCTION_FILE]),
                              (uint32_t)function.at[FUNCTION_LINE]};
}

static void enter_function_range(struct row_transcoder *transcoder, uint32_t link)
{
    const struct reduction *reduction = transcoder->reduction;
    struct record function_range = reduction_read_record(reduction, PART_FUNCTION_RANGES, link - 1);
    transcoder->function_range = link;
    transcoder->outer = read_line_base(reduction, function_range.at[FUNCTION_RANGE_FUNCTION]);
    function_range.at[FUNCTION_RANGE_FUNCTION] =
        reduction_renumber(reduction, PART_FUNCTIONS, function_range.at[FUNCTION_RANGE_FUNCTION]);
    if (function_range.at[FUNCTION_RANGE_SYMBOL])
        function_range.at[FUNCTION_RANGE_SYMBOL] = reduction_renumber(
            reduction, PART_SYMBOLS, function_range.at[FUNCTION_RANGE_SYMBOL] - 1);
    table_add(&transcoder->function_ranges, &function_range);
}

static void enter_inlined_call(struct row_transcoder *transcoder, uint32_t link)
{
    const struct source_index *source = &transcoder->reduction->source;
    uint64_t call_site =
        source_index_read(source, PART_INLINED_CALLS, link - 1).at[INLINED_CALL_SITE];
    transcoder->inlined_call = link;
    transcoder->inner = read_line_base(
        transcoder->reduction,
        source_index_read(source, PART_CALL_SITES, call_site).at[CALL_SITE_FUNCTION]);
}

static void set_location(const struct reduction *reduction, const struct coded_row *coded,
                         struct row *row)
{
    struct line_base line_base = coded->line_base_kind == LINE_BASE_INNER ? row->inner : row->outer;
    if (coded->line_base_kind == LINE_BASE_OTHER)
        line_base = (struct line_base){
            reduction_renumber(reduction, PART_PATHS, coded->state.other_file), 0};
    row->file = line_base.file;
    if (coded->row_flags & ROW_LINE_ZERO) {
        row->previous_distance = coded->previous_distance;
        row->next_distance = coded->next_distance;
    } else {
        row->line = line_base.line + coded->state.lines[coded->line_base_kind];
    }
    if (reduction->options->detail == DETAIL_FULL) {
        row->column = coded->column;
        row->discriminator = coded->discriminator;
    }
}

static bool transcode_row(void *context, uint64_t, const struct coded_row *coded)
{
    struct row_transcoder *transcoder = context;
    const struct reduction *reduction = transcoder->reduction;
    struct row row = {.address = coded->start,
                      .has_location = !(coded->row_flags & ROW_NO_LOCATION) &&
                                      reduction->options->detail != DETAIL_FUNCTIONS};
    /* An empty row is padding, unless it holds the nearest line of the next row. */
    if (coded->start == coded->end && !row.has_location)
        return true;
    if (row_get_function_range(coded)) {
        if (coded->state.function_range_count != transcoder->function_range)
            enter_function_range(transcoder, coded->state.function_range_count);
        row.function_range = (uint32_t)transcoder->function_ranges.count;
        row.outer = transcoder->outer;
        row.inlined_call = coded->state.inlined_call;
        if (row.inlined_call && row.inlined_call != transcoder->inlined_call)
            enter_inlined_call(transcoder, row.inlined_call);
        row.inner = transcoder->inner;
    }
    if (row.has_location)
        set_location(reduction, coded, &row);
    row_add_if_changed(&transcoder->writer, &transcoder->last_written, &row);
    return reduction_is_running(reduction);
}

static void write_rows(struct reduction *reduction)
{
    struct row_transcoder transcoder = {
        .reduction = reduction,
        .writer = {.block_rows = reduction->source.header.parts[PART_ROWS].parameter},
        .function_ranges = {.schema = FUNCTION_RANGE_SCHEMA},
    };
    struct row_writer *writer = &transcoder.writer;
    source_index_visit_rows(&reduction->source, transcode_row, &transcoder);
    row_add_if_changed(writer, &transcoder.last_written, &(struct row){.address = UINT64_MAX});
    row_writer_finish(writer, &reduction->builder);
    index_builder_add_table(&reduction->builder, PART_FUNCTION_RANGES, &transcoder.function_ranges);
}

static byte_vector transcode_index(struct reduction *reduction)
{
    static const enum part_kind renumbered[] = {PART_NAMES, PART_PATHS, PART_FUNCTIONS,
                                                PART_CALL_SITES, PART_SYMBOLS};
    for (size_t i = 0; i < ARRAY_SIZE(renumbered); i++)
        reduction->new_indexes[renumbered[i]] = ALLOCATE_ZEROED(
            uint32_t, (size_t)source_index_get_count(&reduction->source, renumbered[i]) + 1);
    struct header *header = &reduction->builder.header;
    *header = reduction->source.header;
    memset(header->parts, 0, sizeof header->parts);
    header->detail = (uint8_t)reduction->options->detail;
    header->flags |= reduction->options->prefix_map_count ? HEADER_PREFIX_MAPS : 0U;

    reduction_write_strings(reduction);
    reduction_write_records(reduction);
    write_rows(reduction);
    for (size_t i = 0; i < ARRAY_SIZE(renumbered); i++)
        memory_free(reduction->new_indexes[renumbered[i]]);
    return index_builder_finish(&reduction->builder);
}

static bool check_detail(const struct reduction *reduction)
{
    static const char *const names[] = {"full", "lines", "functions"};
    const struct source_index *source = &reduction->source;
    unsigned requested = reduction->options->detail;
    return requested >= source->header.detail ||
           error_set(source->error, ERROR_INVALID_ARGUMENT,
                     "%s has detail %s, so it cannot give --detail=%s; convert its binary",
                     source->path, names[source->header.detail], names[requested]);
}

bool reduce_index(struct stored_index input, const struct convert_options *options,
                  struct error *error, byte_vector *output)
{
    *output = (byte_vector){};
    struct reduction reduction = {.options = options};
    if (source_index_open(input, error, &reduction.source) && check_detail(&reduction))
        *output = transcode_index(&reduction);
    source_index_close(&reduction.source);
    return !error_is_set(error);
}
