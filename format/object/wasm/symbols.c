#include "format/object/wasm/symbols.h"

#include "format/object/parser.h"
#include "format/object/section_error.h"
#include "format/object/wasm/module.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { NAME_SUBSECTION_FUNCTIONS = 1, LINKING_SUBSECTION_SYMBOLS = 8 };
enum { SYMTAB_FUNCTION = 0, SYMTAB_DATA = 1, SYMTAB_SECTION = 3, SYMTAB_TABLE = 5 };
enum { WASM_SYM_BINDING_LOCAL = 2, WASM_SYM_UNDEFINED = 0x10, WASM_SYM_EXPLICIT_NAME = 0x40 };
enum { CODE_WINDOW_SIZE = 16384 };

/* It starts after its size field, at the function's DW_AT_low_pc. */
struct function_body {
    uint32_t address, size;
};

struct function_scan {
    const struct object_file *binary;
    const struct object_section *code;
    symbol_visitor *visit;
    void *context;
    struct error *error;
    struct function_body *bodies;
    uint64_t body_count;
};

bool wasm_find_symbol_table(const struct object_file *binary, enum symbol_table_kind kind,
                            struct error *, struct symbol_table *table)
{
    const char *name = binary->type == BINARY_RELOCATABLE ? "linking" : "name";
    const struct object_section *section =
        kind == SYMBOL_TABLE_STATIC ? wasm_find_section(binary, WASM_SECTION_CUSTOM, name)
                                    : wasm_find_section(binary, WASM_SECTION_EXPORT, nullptr);
    table->binary = binary;
    table->kind = kind;
    table->entry_size = 1;
    if (section && wasm_find_section(binary, WASM_SECTION_CODE, nullptr))
        table->entries = (struct object_extent){section->offset, section->size, section, nullptr};
    return true;
}

/* ---- Function bodies ---- */

struct code_window {
    uint8_t bytes[CODE_WINDOW_SIZE];
    uint64_t start, end; /* offsets in the code section */
};

/* Reads a count or a size at `*position` and advances past it. As many bytes must follow it. */
static bool read_code_size(const struct function_scan *scan, struct code_window *window,
                           uint64_t *position, uint64_t *size)
{
    const struct object_section *code = scan->code;
    if (*position + WASM_U32_SIZE_MAX > window->end && window->end < code->size) {
        window->start = *position;
        window->end = MIN(*position + sizeof window->bytes, code->size);
        if (!object_file_read(scan->binary, code->offset + window->start,
                              (size_t)(window->end - window->start), scan->error, window->bytes))
            return false;
    }
    const uint8_t *field = window->bytes + (*position - window->start);
    struct cursor cursor =
        cursor_create(field, (size_t)MIN(window->end - *position, WASM_U32_SIZE_MAX), false);
    *size = cursor_read_uleb(&cursor);
    uint64_t field_end = *position + (uint64_t)(cursor.at - field);
    if (cursor.failed || *size > code->size - field_end)
        return section_error_set(scan->error, scan->binary, code->name, *position,
                                 "a count or size (%" PRIu64 ") is truncated or exceeds the "
                                 "section's size (%" PRIu64 ")",
                                 *size, code->size);
    *position = field_end;
    return true;
}

static bool read_bodies(struct function_scan *scan)
{
    struct code_window window = {};
    uint64_t position = 0;
    if (!read_code_size(scan, &window, &position, &scan->body_count))
        return false;
    scan->bodies = object_file_allocate(scan->binary, (size_t)scan->body_count,
                                        sizeof *scan->bodies, scan->error);
    for (uint64_t i = 0, size; scan->bodies && i < scan->body_count; i++, position += size) {
        if (!read_code_size(scan, &window, &position, &size))
            return false;
        scan->bodies[i] = (struct function_body){(uint32_t)position, (uint32_t)size};
    }
    return scan->bodies != nullptr;
}

/* ---- Names ---- */

/* Skips an imported function, which has no code. Returns false to end the enumeration. */
static bool visit_function(const struct function_scan *scan, uint64_t function_index,
                           struct cursor name, bool local)
{
    uint64_t body_index = function_index - scan->binary->wasm.imported_function_count;
    if (name.failed || body_index >= scan->body_count)
        return true;
    const struct function_body *body = &scan->bodies[body_index];
    struct symbol_entry entry = {
        .index = function_index,
        .value = body->address,
        .address = body->address,
        .size = body->size,
        .section = scan->code,
        .name = {(const char *)name.at, cursor_get_remaining(&name)},
        .type = SYMBOL_TYPE_FUNCTION,
        .local = local,
    };
    return !scan->visit(scan->context, &entry);
}

static bool read_export(void *context, struct cursor *cursor)
{
    struct cursor name = wasm_take_vector(cursor);
    uint8_t kind = cursor_read_u8(cursor);
    uint64_t index = cursor_read_uleb(cursor);
    return kind != WASM_EXTERNAL_FUNCTION || visit_function(context, index, name, false);
}

static bool read_function_name(void *context, struct cursor *cursor)
{
    uint64_t index = cursor_read_uleb(cursor);
    return visit_function(context, index, wasm_take_vector(cursor), false);
}

static bool read_linking_symbol(void *context, struct cursor *cursor)
{
    uint8_t kind = cursor_read_u8(cursor);
    uint64_t flags = cursor_read_uleb(cursor);
    bool is_defined = !(flags & WASM_SYM_UNDEFINED);
    if (kind > SYMTAB_TABLE)
        return cursor_fail(cursor);
    if (kind == SYMTAB_DATA) {
        wasm_take_vector(cursor);
        for (int i = 0; is_defined && i < 3; i++) /* segment, offset and size */
            cursor_read_uleb(cursor);
        return true;
    }
    uint64_t index = cursor_read_uleb(cursor);
    if (kind == SYMTAB_SECTION || !(is_defined || flags & WASM_SYM_EXPLICIT_NAME))
        return true;
    struct cursor name = wasm_take_vector(cursor);
    return kind != SYMTAB_FUNCTION ||
           visit_function(context, index, name, flags & WASM_SYM_BINDING_LOCAL);
}

static bool read_subsection(struct function_scan *scan, struct wasm_contents *contents,
                            uint8_t expected_id, wasm_entry_reader *read_entry)
{
    struct cursor *cursor = &contents->cursor;
    while (cursor_get_remaining(cursor)) {
        uint64_t offset = (uint64_t)(cursor->at - contents->bytes);
        uint8_t id = cursor_read_u8(cursor);
        struct cursor subsection = wasm_take_vector(cursor);
        if (subsection.failed)
            return section_error_set(scan->error, scan->binary, contents->section->name, offset,
                                     "subsection %u exceeds the section's size (%" PRIu64 ")", id,
                                     contents->section->size);
        if (id == expected_id)
            return wasm_read_entries(contents, subsection, read_entry, scan);
    }
    return true;
}

static bool read_names(struct function_scan *scan, enum symbol_table_kind kind,
                       struct wasm_contents *contents)
{
    if (kind == SYMBOL_TABLE_DYNAMIC)
        return wasm_read_entries(contents, contents->cursor, read_export, scan);
    if (scan->binary->type != BINARY_RELOCATABLE)
        return read_subsection(scan, contents, NAME_SUBSECTION_FUNCTIONS, read_function_name);
    cursor_read_uleb(&contents->cursor); /* the version */
    return read_subsection(scan, contents, LINKING_SUBSECTION_SYMBOLS, read_linking_symbol);
}

bool wasm_visit_symbols(const struct symbol_table *table, symbol_visitor *visit, void *context,
                        struct error *error)
{
    const struct object_file *binary = table->binary;
    struct function_scan scan = {.binary = binary,
                                 .code = wasm_find_section(binary, WASM_SECTION_CODE, nullptr),
                                 .visit = visit,
                                 .context = context,
                                 .error = error};
    struct wasm_contents contents = {};
    bool ok = read_bodies(&scan) &&
              wasm_load_section(binary, table->entries.section, error, &contents) &&
              read_names(&scan, table->kind, &contents);
    free(contents.bytes);
    free(scan.bodies);
    return ok;
}
