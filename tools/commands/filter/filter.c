#include "tools/commands/filter/filter.h"

#include "tools/commands/filter/formats/formats.h"

#include "tools/support/report.h"
#include "tools/symbolizer/candidate_list.h"

/* ---- Lines ---- */

/* Filters whole lines, of which the first may have been copied in part. */
static void filter_lines(struct log *log, struct scan text)
{
    log->start = text.start;
    log->end = text.end;
    log->trace_end = nullptr;
    log->consumed = text.start;
    log->annotated = log->skipped = nullptr;
    log->line = (struct scan){text.start, text.start};
    const char *newline = text.start;
    for (const char *position = text.start;
         (position = formats_find_anchor(position, text.end)) < text.end;) {
        if (position >= log->line.end)
            log->crlf = find_enclosing_line(position, text.end, &newline, &log->line);
        const char *end = formats_parse_frame(log, position);
        log->consumed = end ? end : log->consumed;
        position = end ? end : position + 1;
    }
    validation_end_trace(&log->validation);
    log_save_last_line(log);
    log_copy(log, text.end);
}

/* A prompt or a progress bar should not wait for its line to end. Nothing is ever added or
 * replaced before the line's first anchor. */
static void copy_unfinished_line(struct log *log, struct scan text)
{
    const char *copy_end =
        formats_find_anchor(log->copied > text.start ? log->copied - 1 : text.start, text.end);
    log_copy(log, copy_end == text.end && copy_end > text.start && copy_end[-1] == '{'
                      ? copy_end - 1
                      : copy_end);
}

/* Copies the part of a line that exceeds LINE_LIMIT. */
static void copy_long_line(struct log *log, struct scan text)
{
    if (formats_find_anchor(text.start, text.end) < text.end)
        frame_resolver_warn(&log->resolver, "a line exceeds %d bytes; no frame in it is symbolized",
                            LINE_LIMIT - 1);
    log_copy(log, text.end);
}

/* Filters a batch, and sets reader->start to the first byte that the next batch needs. */
static void filter_batch(struct log *log, struct scan batch)
{
    struct line_reader *reader = &log->input.reader;
    if (log->space)
        address_space_retry_module(log->space);
    if (reader->cut) {
        const char *newline = memchr(reader->data, '\n', reader->end);
        reader->cut = !newline;
        batch.start = newline ? newline + 1 : reader->data + reader->end;
        batch.end = MAX(batch.start, batch.end);
        copy_long_line(log, (struct scan){reader->data, batch.start});
    }
    filter_lines(log, batch);
    struct scan rest = {batch.end, reader->data + reader->end};
    log->input.has_pending_lines =
        scan_get_size(
            log_input_get_lines(&log->input, log_input_get_offset(&log->input, batch.end))) > 0;
    if (scan_get_size(rest) == LINE_LIMIT) {
        reader->cut = true;
        copy_long_line(log, rest);
        rest.start = rest.end;
    } else if (!log->input.has_pending_lines && scan_get_size(rest) > 0) {
        copy_unfinished_line(log, rest);
    }
    reader->start = (size_t)(rest.start - reader->data);
}

/* ---- The command ---- */

static const char *find_first_binary(const struct module_locator_options *options)
{
    for (size_t i = 0; i < options->binaries.count; i++) {
        if (file_is_regular(options->binaries.items[i]))
            return options->binaries.items[i];
    }
    return nullptr;
}

/* With no placement, bare addresses still mean something in an executable that cannot move. */
static struct address_space *open_space(struct symbolizer *symbolizer,
                                        const struct filter_options *options, struct error *error)
{
    struct address_space_options space = options->space;
    if (address_space_is_process(&space))
        return address_space_create_for_process(&space, symbolizer, error);
    const char *path = find_first_binary(&space.locator);
    if (!path && space.kind != SPACE_LINKED)
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "a load address needs -e with a binary, not only a directory");
    struct module *module = path ? module_open(symbolizer, path, nullptr, error) : nullptr;
    if (!module)
        return nullptr;
    if (space.kind == SPACE_LINKED) {
        if (!(symdex_get_info(module->index)->flags & SYMDEX_BINARY_FIXED)) {
            module_close(module);
            return nullptr;
        }
        space.kind = SPACE_BASE;
    }
    return address_space_create_for_module(module, path, &space, error);
}

/* Copies the rest of the log unchanged, after an index in use was overwritten. */
static void copy_rest(struct line_reader *reader, const char *from, struct output *output)
{
    do {
        output_write_unbuffered(output, from, (size_t)(reader->data + reader->end - from));
        reader->start = reader->end;
        from = reader->data;
    } while (!output->error && line_reader_fill(reader));
}

static bool copy_log(struct log *log, int input, struct output *output)
{
    struct line_reader *reader = &log->input.reader;
    line_reader_init(reader, input);
    markup_init(&log->markup, &log->resolver, false);
    validation_init(&log->validation, &log->resolver, input);
    size_t copied_size = 0; /* of the unfinished line, which each read moves to the front */
    bool is_index_valid = true;
    for (bool has_more = true; has_more && is_index_valid && !output->error;) {
        log->copied = reader->data + copied_size;
        filter_batch(log, log_input_read_batch(&log->input));
        has_more = !reader->ended || log->input.has_pending_lines;
        if (!has_more)
            markup_end_module_line(&log->markup);
        is_index_valid = frame_resolver_flush(&log->resolver, output);
        if (!is_index_valid)
            copy_rest(reader, reader->data + copied_size, output);
        copied_size = (size_t)(log->copied - reader->data) - reader->start;
    }
    log_map_deinit(&log->map);
    lto_symbols_deinit(&log->lto_symbols);
    markup_deinit(&log->markup);
    validation_deinit(&log->validation);
    kernel_deinit(&log->kernel);
    return line_reader_finish(reader) && is_index_valid;
}

bool filter_log(const struct filter_options *options, int input, struct output *output)
{
    struct log log = {
        .input = {.find_anchor = formats_find_anchor},
        .map = {.input = &log.input, .read_mapping = formats_parse_mapping},
        .output = &log.resolver.printer.output,
    };
    if (!frame_resolver_init(&log.resolver, options))
        return false;
    struct error error = {};
    log.space = open_space(&log.resolver.symbolizer, options, &error);
    if (error_is_set(&error))
        report_error("%s", error.message);
    bool done = !error_is_set(&error) && copy_log(&log, input, output);
    if (done && options->log_path && !log.has_frame)
        report_warning("found no stack frame to symbolize in %s; `symdex filter --help` lists the "
                       "formats, which must be in ASCII or UTF-8",
                       options->log_path);
    address_space_destroy(log.space);
    frame_resolver_deinit(&log.resolver);
    return done;
}
