#include "tools/print/gsym/function.h"

#include "format/object/gsym/gsym.h"

/* The line deltas that a special opcode encodes. Its quotient is the address delta. */
enum {
    LINE_DELTA_MIN = -4,
    LINE_DELTA_MAX = 7,
    LINE_DELTA_COUNT = LINE_DELTA_MAX - LINE_DELTA_MIN + 1
};

/* Writes an InfoType and a placeholder length. Returns the payload's offset, for end_info. */
static size_t begin_info(byte_vector *out, enum gsym_info_type info_type)
{
    gsym_append_uint(out, info_type, 4);
    gsym_append_uint(out, 0, 4);
    return out->count;
}

static void end_info(byte_vector *out, size_t start)
{
    uint32_t size = htole32((uint32_t)(out->count - start));
    memcpy(out->items + start - sizeof size, &size, sizeof size);
}

static void write_row(byte_vector *out, uint64_t address_delta, int64_t line_delta)
{
    if (line_delta >= LINE_DELTA_MIN && line_delta <= LINE_DELTA_MAX &&
        address_delta <= UINT8_MAX) {
        uint64_t opcode = LINE_SPECIAL + (uint64_t)(line_delta - LINE_DELTA_MIN) +
                          address_delta * LINE_DELTA_COUNT;
        if (opcode <= UINT8_MAX) {
            gsym_append_uint(out, opcode, 1);
            return;
        }
    }
    if (line_delta) {
        gsym_append_uint(out, LINE_ADVANCE_LINE, 1);
        bytes_append_sleb(out, line_delta);
    }
    gsym_append_uint(out, LINE_ADVANCE_PC, 1);
    bytes_append_uleb(out, address_delta);
}

static void write_line_table(const struct function_info *function, struct gsym_strings *strings,
                             byte_vector *out)
{
    struct function_row last = {.start = function->start, .line = function->rows[0].line};
    size_t start = begin_info(out, INFO_LINE_TABLE);
    bytes_append_sleb(out, LINE_DELTA_MIN);
    bytes_append_sleb(out, LINE_DELTA_MAX);
    bytes_append_uleb(out, last.line);
    for (size_t i = 0; i < function->row_count; i++) {
        const struct function_row *row = &function->rows[i];
        if (row->file != last.file) {
            gsym_append_uint(out, LINE_SET_FILE, 1);
            bytes_append_uleb(out, gsym_intern_file(strings, row->file));
        } else if (row->line == last.line) {
            continue;
        }
        write_row(out, row->start - last.start, (int64_t)row->line - last.line);
        last = *row;
    }
    gsym_append_uint(out, LINE_END, 1);
    end_info(out, start);
}

static void write_inline_node(const struct function_info *function, const struct inline_node *scope,
                              struct gsym_strings *strings, byte_vector *out)
{
    uint64_t base = function->spans[function->scopes[scope->parent].first_span].start;
    bytes_append_uleb(out, scope->span_count);
    const struct function_span *span = &function->spans[scope->first_span];
    for (uint32_t i = 0; i < scope->span_count; i++, span = &function->spans[span->next]) {
        bytes_append_uleb(out, span->start - base);
        bytes_append_uleb(out, span->end - span->start);
    }
    gsym_append_uint(out, scope->first_child != 0, 1);
    gsym_append_uint(out, gsym_intern_name(strings, scope->name), 4);
    bytes_append_uleb(out, scope->depth ? gsym_intern_file(strings, scope->call_file) : 0);
    bytes_append_uleb(out, scope->call_line);
}

static void write_inline_info(const struct function_info *function, struct gsym_strings *strings,
                              byte_vector *out)
{
    size_t start = begin_info(out, INFO_INLINE);
    uint32_t index = 0;
    do {
        const struct inline_node *scope = &function->scopes[index];
        write_inline_node(function, scope, strings, out);
        index = function_find_next_inline(function, index);
        /* A scope with no ranges ends each list of children. */
        for (uint32_t depth = function->scopes[index].depth; depth < scope->depth; depth++)
            bytes_append_uleb(out, 0);
    } while (index);
    end_info(out, start);
}

void gsym_append_function(const struct function_info *function, struct gsym_strings *strings,
                          byte_vector *out)
{
    gsym_append_uint(out, function->end - function->start, 4);
    gsym_append_uint(out, gsym_intern_name(strings, function->function.name), 4);
    /* Readers look at inlined calls only after they have found a row, so one needs the other. */
    bool has_inlines = function->scope_count > 1;
    if (has_inlines || function->located)
        write_line_table(function, strings, out);
    if (has_inlines)
        write_inline_info(function, strings, out);
    begin_info(out, INFO_END_OF_LIST);
    bytes_align(out, 4);
}
