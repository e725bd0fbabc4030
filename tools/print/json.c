/* Responses in llvm-symbolizer's JSON schema. Keys are sorted, as there. */
#include "tools/print/response.h"
#include "tools/support/json_writer.h"

static void write_source(struct json_writer *json, struct printer *printer,
                         const struct response *response, const symdex_frame *frame)
{
    struct output text;
    output_init(&text, OUTPUT_MEMORY);
    enum source_status status = print_source_context(printer, &text, response, frame);
    if (text.bytes.count > 0)
        json_write_string(json, "Source", output_terminate(&text));
    if (status != SOURCE_CURRENT && printer->source_status)
        json_write_string(json, "SourceStatus",
                          status == SOURCE_NEWER     ? "newer"
                          : status == SOURCE_CHANGED ? "changed"
                                                     : "unverifiable");
    output_deinit(&text);
}

static void write_frame(struct json_writer *json, struct printer *printer,
                        const struct response *response, const symdex_frame *frame)
{
    json_begin_object(json, nullptr);
    if (frame->flags & SYMDEX_FRAME_APPROXIMATE)
        json_write_bool(json, "Approximate", true);
    json_write_number(json, "Column", frame->column);
    json_write_number(json, "Discriminator", frame->discriminator);
    json_write_string(json, "FileName", printer_format_path(printer, frame->file));
    json_write_string(json, "FunctionName",
                      printer->functions ? demangle(printer->demangler, frame->name) : "");
    json_write_number(json, "Line", frame->line);
    if (printer->source_lines > 0 && response->kind == RESPONSE_CODE)
        write_source(json, printer, response, frame);
    if (frame->flags & SYMDEX_FRAME_HAS_START)
        json_write_address(json, "StartAddress", frame->start_address);
    else
        json_write_string(json, "StartAddress", "");
    json_write_string(json, "StartFileName", printer_format_path(printer, frame->start_file));
    json_write_number(json, "StartLine", frame->start_line);
    json_end_object(json);
}

static void write_frames(struct json_writer *json, struct printer *printer, const char *key,
                         const struct response *response)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < response->frame_count; i++)
        write_frame(json, printer, response, &response->frames[i]);
    json_end_array(json);
}

static void write_aliases(struct json_writer *json, struct printer *printer,
                          const struct response *response)
{
    json_begin_array(json, "Aliases");
    for (size_t i = 1; i < response->symbol_count; i++)
        json_write_string(json, nullptr, demangle(printer->demangler, response->symbols[i].name));
    json_end_array(json);
}

static void write_data(struct json_writer *json, struct printer *printer,
                       const struct response *response)
{
    static const symdex_symbol unknown = {.name = ""};
    const symdex_symbol *symbol = response->symbol_count > 0 ? response->symbols : &unknown;
    json_begin_object(json, "Data");
    json_write_string(json, "Name", demangle(printer->demangler, symbol->name));
    json_write_address(json, "Size", symbol->size);
    json_write_address(json, "Start", symbol->address);
    json_end_object(json);
}

/* The keys that sort before ModuleName. */
static void write_result(struct json_writer *json, struct printer *printer,
                         const struct response *response)
{
    if (response->error) {
        json_begin_object(json, "Error");
        json_write_string(json, "Message", response->error);
        json_end_object(json);
        return;
    }
    if (printer->aliases)
        write_aliases(json, printer, response);
    if (response->kind == RESPONSE_DATA)
        write_data(json, printer, response);
    else if (response->kind == RESPONSE_LOCALS)
        write_frames(json, printer, "Frame", response);
    else if (response->kind == RESPONSE_LOCATIONS)
        write_frames(json, printer, "Loc", response);
}

void print_json(struct printer *printer, const struct response *response)
{
    struct output *output = &printer->output;
    /* With `in_array`, the caller has written the opening bracket to the same output. */
    struct json_writer json = {.output = output,
                               .depth = printer->in_array,
                               .pretty = printer->pretty,
                               .has_items =
                                   printer->in_array && VECTOR_LAST(&output->bytes) != '['};
    json_begin_object(&json, nullptr);
    if (response->has_address)
        json_write_address(&json, "Address", response->address);
    if (response->has_address && response->location)
        json_write_address(&json, "EndAddress", response->end_address);
    write_result(&json, printer, response);
    if (response->location)
        json_write_string(&json, "Location", response->location);
    json_write_string(&json, "ModuleName", response->module);
    if (response->next_line)
        json_write_number(&json, "NextLine", response->next_line);
    if (response->name.size > 0)
        json_write_string_view(&json, "SymName", response->name);
    if (response->kind == RESPONSE_CODE && !response->error)
        write_frames(&json, printer, "Symbol", response);
    json_end_object(&json);
}
