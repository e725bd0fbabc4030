#include "tools/print/response.h"

#include "format/support/text.h"
#include "tools/support/report.h"

const symdex_frame unknown_frame = {.name = "", .file = "", .start_file = ""};

void printer_init(struct printer *printer)
{
    output_init(&printer->output, OUTPUT_MEMORY);
    output_init(&printer->scratch, OUTPUT_MEMORY);
    printer->demangler = printer->languages ? demangler_create(printer->languages) : nullptr;
}

void printer_deinit(struct printer *printer)
{
    output_deinit(&printer->output);
    output_deinit(&printer->scratch);
    demangler_destroy(printer->demangler);
    source_cache_deinit(&printer->sources);
}

void printer_print(struct printer *printer, const struct response *response)
{
    if (printer->style == STYLE_READABLE)
        print_readable(printer, response);
    else if (printer->style == STYLE_JSON)
        print_json(printer, response);
    else
        print_plain(printer, response);
}

const char *printer_format_path(struct printer *printer, const char *path)
{
    struct mapped_path mapped;
    if (printer->map_count > 0 &&
        prefix_map_apply(printer->maps, printer->map_count, path, &mapped)) {
        printer->scratch.bytes.count = 0;
        output_write_string(&printer->scratch, mapped.head);
        output_write_string(&printer->scratch, mapped.separator);
        output_write_string(&printer->scratch, mapped.tail);
        path = output_terminate(&printer->scratch);
    }
    return printer->basenames ? path_get_name(path) : path;
}

static void print_numbered_lines(const struct printer *printer, struct output *output,
                                 const struct source_file *source, uint32_t line)
{
    uint32_t before = printer->source_lines / 2;
    uint64_t first = line > before ? line - before : 1;
    uint64_t last = first + printer->source_lines - 1;
    int width = 0; /* as in LLVM, a power of ten gets one column too few */
    for (uint64_t power = 1; power < last; power *= 10)
        width++;
    struct string_view text;
    for (uint64_t number = first; number <= last && source_get_line(source, number, &text);
         number++) {
        output_format(output, "%*llu %c: ", width, (unsigned long long)number,
                      number == line ? '>' : ' ');
        output_write_source_line(output, text);
        output_write_char(output, '\n');
    }
}

enum source_status print_source_context(struct printer *printer, struct output *output,
                                        const struct response *response, const symdex_frame *frame)
{
    struct source_file *source = source_cache_get_file(
        &printer->sources, printer_format_path(printer, frame->file), response->index, frame->file);
    enum source_status status =
        source_check(source, response->index, frame->file, response->module);
    if (status != SOURCE_CURRENT && !printer->source_status && !source->warned) {
        report_warning("%s: %s", source->path, source_describe_status(status));
        source->warned = true;
    }
    if (source_is_shown(status))
        print_numbered_lines(printer, output, source, frame->line);
    return status;
}
