/*
 * Human-readable responses. Each starts in the first column, and all that belongs to it is
 * indented:
 *
 *     0x117a: leaf(int) at /src/a.cc:5:31
 *       inlined into work(int) at /src/a.cc:7:24
 */
#include "tools/print/response.h"
#include "tools/support/color.h"
#include "tools/support/escape.h"

#include <inttypes.h>
#include <stdio.h>

static void write_name(struct printer *printer, const char *name)
{
    struct output *output = &printer->output;
    output_set_color(output, printer->color, COLOR_NAME);
    output_write_text(output, *name ? demangle(printer->demangler, name) : "??");
    output_set_color(output, printer->color, COLOR_RESET);
}

static void write_offset(struct output *output, uint64_t address, uint64_t start)
{
    if (address > start) {
        output_write_char(output, '+');
        output_write_address(output, address - start);
    }
}

static void write_note(struct printer *printer, const char *note)
{
    output_set_color(&printer->output, printer->color, COLOR_NOTE);
    output_write_text(&printer->output, note);
    output_set_color(&printer->output, printer->color, COLOR_RESET);
}

static void write_location(struct printer *printer, const char *file, uint32_t line,
                           uint32_t column)
{
    struct output *output = &printer->output;
    if (!*file && line == 0)
        return;
    if (line)
        output_write_string(output, " at ");
    else
        output_write_string(output, " in ");
    output_set_color(output, printer->color, COLOR_PATH);
    output_write_text(output, *file ? printer_format_path(printer, file) : "??");
    if (line) {
        output_write_char(output, ':');
        output_write_decimal(output, line);
    }
    if (line && column) {
        output_write_char(output, ':');
        output_write_decimal(output, column);
    }
    output_set_color(output, printer->color, COLOR_RESET);
}

/* A column counts bytes, so print the text before it, escapes and all, and blank each character.
 * Tabs stay, so that the mark lines up at any tab width. */
static void write_caret(struct printer *printer, struct string_view text, uint32_t column,
                        int width)
{
    struct output *output = &printer->output;
    output_format(output, "      %*s | ", width, "");
    struct output *before = &printer->scratch;
    before->bytes.count = 0;
    output_write_source_line(before, (struct string_view){text.text, column - 1});
    for (size_t at = 0; at < before->bytes.count; at++) {
        if ((output_get_text(before)[at] & 0xc0) != 0x80)
            output_write_char(output, output_get_text(before)[at] == '\t' ? '\t' : ' ');
    }
    output_set_color(output, printer->color, COLOR_NAME);
    output_write_char(output, '^');
    output_set_color(output, printer->color, COLOR_RESET);
    output_write_char(output, '\n');
}

static void write_source_note(struct printer *printer, const char *label, const char *note)
{
    output_write_string(&printer->output, "    ");
    write_note(printer, label);
    write_note(printer, note);
    output_write_char(&printer->output, '\n');
}

/* Returns nullptr after printing why the file is not shown. Otherwise prints any staleness note. */
static const struct source_file *get_checked_source(struct printer *printer,
                                                    const struct response *response,
                                                    const char *file, uint32_t line)
{
    struct source_file *source = source_cache_get_file(
        &printer->sources, printer_format_path(printer, file), response->index, file);
    enum source_status status = source_check(source, response->index, file, response->module);
    const char *rejection_reason = nullptr;
    if (source->error)
        rejection_reason = strerror(source->error);
    else if (!source_is_shown(status))
        rejection_reason = source_describe_status(status);
    else if (line > source->line_ends.count)
        rejection_reason = "the file ends before that line";
    if (rejection_reason)
        write_source_note(printer, "no source: ", rejection_reason);
    else if (status != SOURCE_CURRENT)
        write_source_note(printer, "warning: ", source_describe_status(status));
    return rejection_reason ? nullptr : source;
}

static void write_source(struct printer *printer, const struct response *response, const char *file,
                         uint32_t line, uint32_t column)
{
    struct output *output = &printer->output;
    const struct source_file *source = get_checked_source(printer, response, file, line);
    if (!source)
        return;
    uint32_t around = printer->source_lines / 2;
    uint64_t last = (uint64_t)line + around;
    int width = snprintf(nullptr, 0, "%" PRIu64, MIN(last, source->line_ends.count));
    struct string_view text;
    for (uint64_t number = line > around ? line - around : 1;
         number <= last && source_get_line(source, number, &text); number++) {
        output_set_color(output, printer->color, number == line ? COLOR_STRONG : COLOR_NOTE);
        output_format(output, "    %c %*" PRIu64 " |%s", number == line ? '>' : ' ', width, number,
                      text.size > 0 ? " " : "");
        output_write_source_line(output, text);
        output_set_color(output, printer->color, COLOR_RESET);
        output_write_char(output, '\n');
        if (number == line && column > 0 && column <= text.size)
            write_caret(printer, text, column, width);
    }
}

/* Ends the response's first line. In a process it also says which binary the address is in. */
static void end_first_line(struct printer *printer, const struct response *response)
{
    struct output *output = &printer->output;
    if (printer->modules && *response->module) {
        output_set_color(output, printer->color, COLOR_NOTE);
        output_write_string(output, " (");
        output_write_text(output, response->module);
        write_offset(output, response->link_address, 0);
        output_write_char(output, ')');
        output_set_color(output, printer->color, COLOR_RESET);
    }
    output_write_char(output, '\n');
}

void print_readable_frame(struct printer *printer, const symdex_frame *frame, uint64_t link_address)
{
    write_name(printer, frame->name);
    if (frame->line == 0 && (frame->flags & SYMDEX_FRAME_SYMBOL))
        write_offset(&printer->output, link_address, frame->start_address);
    write_location(printer, frame->file, frame->line, frame->column);
    if (frame->flags & SYMDEX_FRAME_APPROXIMATE)
        write_note(printer, " (approximate)");
}

static void write_frames(struct printer *printer, const struct response *response)
{
    struct output *output = &printer->output;
    for (size_t i = 0; i < response->frame_count; i++) {
        const symdex_frame *frame = &response->frames[i];
        if (i > 0)
            output_write_string(output, "  inlined into ");
        print_readable_frame(printer, frame, response->link_address);
        if (i == 0)
            end_first_line(printer, response);
        else
            output_write_char(output, '\n');
        if (printer->source_lines > 0 && frame->line > 0)
            write_source(printer, response, frame->file, frame->line, frame->column);
    }
}

static void write_data(struct printer *printer, const struct response *response)
{
    struct output *output = &printer->output;
    const symdex_symbol *symbol = response->symbols;
    write_name(printer, symbol->name);
    write_offset(output, response->link_address, symbol->address);
    if (symbol->size > 0) {
        output_write_string(output, " (");
        output_write_decimal(output, symbol->size);
        output_write_string(output, symbol->size == 1 ? " byte)" : " bytes)");
    }
    write_location(printer, symbol->file, symbol->line, 0);
    end_first_line(printer, response);
    if (printer->source_lines > 0 && symbol->line > 0)
        write_source(printer, response, symbol->file, symbol->line, 0);
}

void print_readable(struct printer *printer, const struct response *response)
{
    struct output *output = &printer->output;
    output_set_color(output, printer->color, COLOR_ADDRESS);
    if (response->has_address)
        output_write_address(output, response->address);
    else
        output_write_text_bytes(output, response->name.text, response->name.size);
    if (response->location) {
        output_write_char(output, '-');
        output_write_address(output, response->end_address);
    }
    output_set_color(output, printer->color, COLOR_RESET);
    output_write_string(output, ": ");
    if (response->error) {
        output_write_string(output, "error: ");
        output_write_text(output, response->error);
        output_write_char(output, '\n');
        return;
    }
    if (response->kind == RESPONSE_CODE) {
        write_frames(printer, response);
    } else if (response->symbol_count > 0) {
        write_data(printer, response);
    } else {
        write_name(printer, "");
        end_first_line(printer, response);
    }
    for (size_t i = 1; printer->aliases && i < response->symbol_count; i++) {
        output_write_string(output, "  also named ");
        write_name(printer, response->symbols[i].name);
        output_write_char(output, '\n');
    }
}
