/* Writes what is added to a frame. The log's own bytes are only ever copied. */
#include "tools/commands/filter/log.h"

#include "format/support/text.h"
#include "tools/support/escape.h"

enum { INDENT_MAX = 80 };

void log_copy(struct log *log, const char *end)
{
    if (end <= log->copied)
        return;
    markup_end_module_line(&log->markup);
    output_write_bytes(log->output, log->copied, (size_t)(end - log->copied));
    log->copied = end;
}

bool log_find_address(struct log *log, uint64_t address, unsigned flags,
                      struct module_address *site)
{
    struct error error = {};
    site->index = nullptr;
    if (!log->space || address_space_find(log->space, address, flags, site, &error))
        return true;
    frame_resolver_warn(&log->resolver, "%s", error.message);
    site->index = nullptr;
    return false;
}

/* Whether nothing visible follows a frame. */
static bool ends_line(struct scan rest)
{
    do
        scan_blanks(&rest);
    while (scan_color(&rest));
    return scan_get_size(rest) == 0;
}

/* A frame inside other text, such as a JSON string, must not break its line. */
static void write_separator(struct log *log, struct scan frame)
{
    if (!ends_line((struct scan){frame.end, log->line.end})) {
        output_write_string(log->output, ", ");
        return;
    }
    output_write_string(log->output, log->crlf ? "\r\n" : "\n");
    output_write_spaces(log->output, MIN((size_t)(frame.start - log->line.start), INDENT_MAX) + 4);
}

void log_escape_annotation(struct log *log, struct scan frame, size_t annotation_start)
{
    struct output *output = log->output;
    const char *text = output_terminate(output) + annotation_start;
    /* Coloured output is for a terminal, and is not parsed as JSON. */
    if (log->resolver.options->color || !strpbrk(text, "\"\\\n") ||
        !memrchr(log->line.start, '"', (size_t)(frame.start - log->line.start)) ||
        !memchr(frame.end, '"', (size_t)(log->line.end - frame.end)))
        return;
    char *copy = string_copy(text);
    output->bytes.count = annotation_start;
    output_write_json_bytes(output, copy, strlen(copy));
    free(copy);
}

/* Whether an earlier run of the filter has written `result` in `rest`, which follows a frame. That
 * run may have had other options. */
static bool is_annotated(struct log *log, struct scan rest, const symdex_frame *result)
{
    if (!scan_text(&rest, " in "))
        return false;
    scan_color(&rest);
    rest.end = rest.start + MIN(scan_get_size(rest), FIELD_SIZE);
    const char *name = *result->name ? result->name : "??";
    return scan_text(&rest, name) ||
           scan_text(&rest, demangle(log->resolver.printer.demangler, name)) ||
           (*result->file && scan_find(rest, path_get_name(result->file)));
}

void log_annotate(struct log *log, struct scan frame, const struct module_address *site,
                  unsigned flags)
{
    if (log->skipped == frame.end)
        return;
    if (!frame_resolver_lookup(&log->resolver, site, flags)) {
        frame_resolver_warn(&log->resolver, "%s has no function or line for some frames of the log",
                            *site->file ? site->file : symdex_get_info(site->index)->path);
        return;
    }
    if (is_annotated(log, (struct scan){frame.end, log->line.end}, log->resolver.frames.items)) {
        log->skipped = frame.end;
        return;
    }
    if (log->annotated == frame.end) {
        write_separator(log, frame);
        output_write_string(log->output, "or ");
    } else {
        log_copy(log, frame.end);
        output_write_char(log->output, ' ');
    }
    log->annotated = frame.end;
    size_t annotation_start = log->output->bytes.count;
    const struct frames *frames = &log->resolver.frames;
    for (size_t i = 0; i < frames->count; i++) {
        if (i > 0)
            write_separator(log, frame);
        output_write_string(log->output, i > 0 ? "inlined into " : "in ");
        print_readable_frame(&log->resolver.printer, &frames->items[i], site->address);
    }
    log_escape_annotation(log, frame, annotation_start);
}

void log_annotate_address(struct log *log, struct scan frame, struct module_address site,
                          unsigned flags)
{
    if (frame_resolver_choose_overlay(&log->resolver, &site, flags))
        log_annotate(log, frame, &site, flags);
}
