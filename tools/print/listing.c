#include "tools/print/listing.h"

#include "tools/support/json_writer.h"

/* ---- Text ---- */

static void write_name(struct listing *listing, const char *name)
{
    output_write_text(&listing->output, name[0] ? name_filter_show(&listing->names, name) : "??");
}

static void write_section(struct listing *listing)
{
    if (!listing->section)
        return;
    output_write_string(&listing->output, " [");
    output_write_text(&listing->output, listing->section);
    output_write_char(&listing->output, ']');
}

static void write_range(struct listing *listing, uint64_t start, uint64_t end)
{
    struct output *output = &listing->output;
    output_write_address(output, start - listing->displacement);
    output_write_char(output, '-');
    output_write_address(output, end - listing->displacement);
}

static void write_location(struct output *output, const char *file, uint32_t line, uint32_t column)
{
    output_write_text(output, file[0] ? file : "??");
    output_write_char(output, ':');
    output_write_decimal(output, line);
    if (column) {
        output_write_char(output, ':');
        output_write_decimal(output, column);
    }
}

static void write_inline(struct listing *listing, const struct function_info *function,
                         const struct inline_node *scope)
{
    struct output *output = &listing->output;
    output_write_spaces(output, 2 + 2 * (size_t)scope->depth);
    write_name(listing, scope->name);
    if (scope->call_file[0] || scope->call_line) {
        output_write_string(output, " at ");
        write_location(output, scope->call_file, scope->call_line, scope->call_column);
    }
    const struct function_span *span = &function->spans[scope->first_span];
    for (uint32_t i = 0; i < scope->span_count; i++, span = &function->spans[span->next]) {
        output_write_string(output, i ? " " : "  ");
        write_range(listing, span->start, span->end);
    }
    output_write_char(output, '\n');
}

static void write_row(struct listing *listing, const struct function_row *row)
{
    struct output *output = &listing->output;
    output_write_spaces(output, 4);
    output_write_address(output, row->start - listing->displacement);
    output_write_spaces(output, 2);
    write_location(output, row->file, row->line, row->column);
    if (row->discriminator) {
        output_write_string(output, " (discriminator ");
        output_write_decimal(output, row->discriminator);
        output_write_char(output, ')');
    }
    output_write_char(output, '\n');
}

static void write_function_text(struct listing *listing, const struct function_info *function)
{
    struct output *output = &listing->output;
    write_range(listing, function->start, function->end);
    output_write_spaces(output, 2);
    write_name(listing, function->function.name);
    write_section(listing);
    if (function->function.start_line) {
        output_write_string(output, " at ");
        write_location(output, function->function.start_file, function->function.start_line, 0);
    }
    output_write_char(output, '\n');

    if (!listing->no_inlines && function->scope_count > 1) {
        output_write_string(output, "  inlined:\n");
        for (uint32_t scope = 0; (scope = function_find_next_inline(function, scope));)
            write_inline(listing, function, &function->scopes[scope]);
    }
    if (!listing->no_lines && function->located) {
        output_write_string(output, "  lines:\n");
        for (size_t i = 0; i < function->row_count; i++)
            write_row(listing, &function->rows[i]);
    }
}

static void write_symbol_text(struct listing *listing, const symdex_symbol *symbol)
{
    struct output *output = &listing->output;
    bool local = symbol->flags & SYMDEX_SYMBOL_LOCAL;
    output_write_hex(output, symbol->address - listing->displacement, listing->address_digits);
    output_write_char(output, ' ');
    output_write_hex(output, symbol->size, 8);
    output_write_char(output, ' ');
    output_write_char(output, (symbol->flags & SYMDEX_SYMBOL_CODE ? "Tt" : "Dd")[local]);
    output_write_char(output, ' ');
    write_name(listing, symbol->name);
    write_section(listing);
    if (symbol->line) {
        output_write_char(output, '\t');
        write_location(output, symbol->file, symbol->line, 0);
    }
    output_write_char(output, '\n');
}

/* ---- JSON ---- */

static void write_json_location(struct json_writer *json, const char *file, uint32_t line)
{
    json_write_string(json, "file", file);
    json_write_number(json, "line", line);
}

static void write_json_inline(struct json_writer *json, struct listing *listing,
                              const struct function_info *function, const struct inline_node *scope)
{
    json_begin_object(json, nullptr);
    json_write_string(json, "name", name_filter_show(&listing->names, scope->name));
    json_write_number(json, "depth", scope->depth);
    write_json_location(json, scope->call_file, scope->call_line);
    json_write_number(json, "column", scope->call_column);
    json_begin_array(json, "ranges");
    const struct function_span *span = &function->spans[scope->first_span];
    for (uint32_t i = 0; i < scope->span_count; i++, span = &function->spans[span->next]) {
        json_begin_array(json, nullptr);
        json_write_address(json, nullptr, span->start - listing->displacement);
        json_write_address(json, nullptr, span->end - listing->displacement);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_json_row(struct json_writer *json, const struct listing *listing,
                           const struct function_row *row)
{
    json_begin_object(json, nullptr);
    json_write_address(json, "address", row->start - listing->displacement);
    write_json_location(json, row->file, row->line);
    json_write_number(json, "column", row->column);
    json_write_number(json, "discriminator", row->discriminator);
    json_end_object(json);
}

static void write_function_json(struct listing *listing, const struct function_info *function)
{
    struct json_writer json = {.output = &listing->output};
    json_begin_object(&json, nullptr);
    json_write_string(&json, "name", name_filter_show(&listing->names, function->function.name));
    json_write_address(&json, "start", function->start - listing->displacement);
    json_write_address(&json, "end", function->end - listing->displacement);
    write_json_location(&json, function->function.start_file, function->function.start_line);
    if (listing->section)
        json_write_string(&json, "section", listing->section);
    if (!listing->no_inlines) {
        json_begin_array(&json, "inlined");
        for (uint32_t scope = 0; (scope = function_find_next_inline(function, scope));)
            write_json_inline(&json, listing, function, &function->scopes[scope]);
        json_end_array(&json);
    }
    if (!listing->no_lines) {
        json_begin_array(&json, "lines");
        for (size_t i = 0; function->located && i < function->row_count; i++)
            write_json_row(&json, listing, &function->rows[i]);
        json_end_array(&json);
    }
    json_end_object(&json);
}

static void write_symbol_json(struct listing *listing, const symdex_symbol *symbol)
{
    struct json_writer json = {.output = &listing->output};
    json_begin_object(&json, nullptr);
    json_write_string(&json, "name", name_filter_show(&listing->names, symbol->name));
    json_write_address(&json, "address", symbol->address - listing->displacement);
    json_write_number(&json, "size", symbol->size);
    json_write_number(&json, "extent", symbol->extent);
    json_write_string(&json, "kind", symbol->flags & SYMDEX_SYMBOL_CODE ? "code" : "data");
    json_write_bool(&json, "local", symbol->flags & SYMDEX_SYMBOL_LOCAL);
    write_json_location(&json, symbol->file, symbol->line);
    if (listing->section)
        json_write_string(&json, "section", listing->section);
    json_end_object(&json);
}

static void select_overlay(struct listing *listing, uint64_t address)
{
    listing->displacement = overlays_get_displacement(&listing->overlays, address);
    listing->section = overlays_find_section_name(&listing->overlays, address);
}

void listing_write_function(struct listing *listing, const struct function_info *function)
{
    select_overlay(listing, function->start);
    (listing->json ? write_function_json : write_function_text)(listing, function);
}

void listing_write_symbol(struct listing *listing, const symdex_symbol *symbol)
{
    select_overlay(listing, symbol->address);
    (listing->json ? write_symbol_json : write_symbol_text)(listing, symbol);
}
