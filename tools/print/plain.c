/* Responses in the line protocols of llvm-symbolizer and addr2line. */
#include "tools/print/response.h"
#include "tools/support/escape.h"

static void write_or_placeholder(struct output *output, const char *text)
{
    output_write_text(output, *text ? text : "??");
}

static void write_field(struct output *output, const char *label, uint64_t value)
{
    output_write_string(output, label);
    output_write_decimal(output, value);
    output_write_char(output, '\n');
}

static void write_verbose_location(struct printer *printer, const symdex_frame *frame)
{
    struct output *output = &printer->output;
    output_write_string(output, "  Filename: ");
    write_or_placeholder(output, printer_format_path(printer, frame->file));
    if (frame->start_line) {
        output_write_string(output, "\n  Function start filename: ");
        output_write_text(output, printer_format_path(printer, frame->start_file));
        output_write_string(output, "\n  Function start line: ");
        output_write_decimal(output, frame->start_line);
    }
    if (printer->style == STYLE_LLVM && (frame->flags & SYMDEX_FRAME_HAS_START)) {
        output_write_string(output, "\n  Function start address: ");
        output_write_address(output, frame->start_address);
    }
    write_field(output, "\n  Line: ", frame->line);
    write_field(output, "  Column: ", frame->column);
    if (frame->discriminator)
        write_field(output, "  Discriminator: ", frame->discriminator);
    if (frame->flags & SYMDEX_FRAME_APPROXIMATE)
        output_write_string(output, "  Approximate: true\n");
}

static void write_location(struct printer *printer, const struct response *response,
                           const symdex_frame *frame)
{
    struct output *output = &printer->output;
    const char *path = printer_format_path(printer, frame->file);
    write_or_placeholder(output, path);
    output_write_char(output, ':');
    if (printer->style == STYLE_BINUTILS && frame->line == 0) {
        output_write_string(output, "?\n");
        return;
    }
    output_write_decimal(output, frame->line);
    if (printer->style == STYLE_LLVM) {
        output_write_char(output, ':');
        output_write_decimal(output, frame->column);
    }
    if (frame->flags & SYMDEX_FRAME_APPROXIMATE)
        output_write_string(output, " (approximate)");
    if (printer->style != STYLE_LLVM && frame->discriminator) {
        output_write_string(output, " (discriminator ");
        output_write_decimal(output, frame->discriminator);
        output_write_char(output, ')');
    }
    output_write_char(output, '\n');
    if (printer->source_lines > 0)
        print_source_context(printer, output, response, frame);
}

static void write_frame(struct printer *printer, const struct response *response,
                        const symdex_frame *frame, bool is_caller)
{
    struct output *output = &printer->output;
    if (is_caller && printer->pretty && (printer->functions || printer->style == STYLE_BINUTILS))
        output_write_string(output, " (inlined by) ");
    if (printer->functions) {
        write_or_placeholder(output, demangle(printer->demangler, frame->name));
        output_write_string(output, printer->pretty ? " at " : "\n");
    }
    if (printer->verbose)
        write_verbose_location(printer, frame);
    else
        write_location(printer, response, frame);
}

static void write_frames(struct printer *printer, const struct response *response)
{
    for (size_t i = 0; i < response->frame_count; i++)
        write_frame(printer, response, &response->frames[i],
                    i > 0 && response->kind == RESPONSE_CODE);
    if (response->frame_count > 0)
        return;
    if (printer->style != STYLE_BINUTILS) {
        write_frame(printer, response, &unknown_frame, false);
        return;
    }
    if (printer->functions)
        output_write_string(&printer->output, printer->pretty ? "?? " : "??\n");
    output_write_string(&printer->output, "??:0\n");
}

static void write_data(struct printer *printer, const struct response *response)
{
    struct output *output = &printer->output;
    if (response->symbol_count == 0) {
        output_write_string(output, "??\n0 0\n??:?\n");
        return;
    }
    const symdex_symbol *symbol = response->symbols;
    write_or_placeholder(output, demangle(printer->demangler, symbol->name));
    output_write_char(output, '\n');
    output_write_decimal(output, symbol->address);
    write_field(output, " ", symbol->size);
    if (*symbol->file) {
        output_write_text(output, symbol->file); /* LLVM's path options do not apply here */
        write_field(output, ":", symbol->line);
    } else {
        output_write_string(output, "??:?\n");
    }
}

void print_plain(struct printer *printer, const struct response *response)
{
    struct output *output = &printer->output;
    if (printer->addresses && response->has_address) {
        output_write_string(output, "0x");
        output_write_hex(output, response->address, printer->address_digits);
        output_write_string(output, printer->pretty ? ": " : "\n");
    }
    if (response->kind == RESPONSE_DATA)
        write_data(printer, response);
    else if (response->kind == RESPONSE_LOCALS)
        output_write_string(output, "??\n");
    else
        write_frames(printer, response);
    if (printer->style == STYLE_LLVM)
        output_write_char(output, '\n');
}
