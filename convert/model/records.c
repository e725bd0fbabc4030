#include "convert/model/records.h"

uint8_t *declaration_pack(uint8_t *to, const struct unit_declaration *declaration)
{
    to = store_uleb(store_uleb(to, declaration->linkage_name), declaration->name);
    to = store_uleb(to, (uint64_t)declaration->table << 1 | (declaration->continuation != 0));
    to = store_uleb(store_uleb(to, declaration->file), declaration->line);
    return declaration->continuation ? store_uleb(to, declaration->continuation) : to;
}

struct unit_declaration declaration_unpack(struct cursor *at)
{
    struct unit_declaration declaration = {.linkage_name = cursor_read_uleb(at)};
    declaration.name = cursor_read_uleb(at);
    uint64_t table = cursor_read_uleb(at);
    declaration.table = (uint32_t)(table >> 1);
    declaration.file = (uint32_t)cursor_read_uleb(at);
    declaration.line = (uint32_t)cursor_read_uleb(at);
    declaration.continuation = table & 1 ? cursor_read_uleb(at) : 0;
    return declaration;
}

static void append_field(byte_vector *bytes, struct cursor field)
{
    size_t size = cursor_get_remaining(&field);
    byte_vector_append_ulebs(bytes, &(uint64_t){size}, 1);
    VECTOR_APPEND(bytes, field.at, size);
}

static struct cursor read_field(struct cursor *at)
{
    return cursor_take(at, cursor_read_uleb(at));
}

void function_record_pack(byte_vector *bytes, const struct function_record *record)
{
    const uint64_t numbers[] = {record->end - record->start, ~record->priority,
                                record->base - record->start, record->table, record->flags};
    byte_vector_append_ulebs(bytes, numbers, ARRAY_SIZE(numbers));
    append_field(bytes, record->declarations);
    append_field(bytes, record->files);
    append_field(bytes, record->calls);
}

struct function_record function_record_unpack(uint64_t start, struct cursor payload)
{
    struct function_record record = {.start = start, .end = start + cursor_read_uleb(&payload)};
    record.priority = ~cursor_read_uleb(&payload);
    record.base = start + cursor_read_uleb(&payload);
    record.table = (uint32_t)cursor_read_uleb(&payload);
    record.flags = (uint32_t)cursor_read_uleb(&payload);
    record.declarations = read_field(&payload);
    record.files = read_field(&payload);
    record.calls = read_field(&payload);
    return record;
}

void inline_tree_pack(byte_vector *bytes, const struct inline_tree *tree)
{
    byte_vector_append_ulebs(bytes, &(uint64_t){tree->calls.count}, 1);
    for (size_t i = 0; i < tree->calls.count; i++) {
        const struct inlined_call *call = &tree->calls.items[i];
        const uint64_t numbers[] = {call->parent ? i + 1 - call->parent : 0,
                                    call->declaration,
                                    call->file,
                                    call->line,
                                    call->start_plus_one,
                                    (uint64_t)call->column << 1 | (call->discriminator != 0),
                                    call->discriminator};
        byte_vector_append_ulebs(bytes, numbers, ARRAY_SIZE(numbers) - (call->discriminator == 0));
    }
    struct inline_range previous = {};
    VECTOR_FOR_EACH (range, &tree->ranges) {
        byte_vector_append_ulebs(bytes,
                                 (const uint64_t[]){range->offset - previous.offset,
                                                    zigzag_encode(range->call - previous.call)},
                                 2);
        previous = *range;
    }
}

void inline_tree_unpack(struct cursor packed, struct inline_tree *tree)
{
    size_t count = cursor_read_uleb(&packed);
    tree->calls.count = tree->ranges.count = 0;
    struct inlined_call *calls = VECTOR_RESERVE(&tree->calls, count);
    tree->calls.count = count;
    for (size_t i = 0; i < count; i++) {
        uint64_t distance = cursor_read_uleb(&packed);
        calls[i].parent = distance ? (uint32_t)(i + 1 - distance) : 0;
        calls[i].declaration = (uint32_t)cursor_read_uleb(&packed);
        calls[i].file = (uint32_t)cursor_read_uleb(&packed);
        calls[i].line = (uint32_t)cursor_read_uleb(&packed);
        calls[i].start_plus_one = cursor_read_uleb(&packed);
        uint64_t column = cursor_read_uleb(&packed);
        calls[i].column = (uint32_t)(column >> 1);
        calls[i].discriminator = column & 1 ? (uint32_t)cursor_read_uleb(&packed) : 0;
    }
    for (struct inline_range range = {}; cursor_get_remaining(&packed);) {
        range.offset += (uint32_t)cursor_read_uleb(&packed);
        range.call += zigzag_decode(cursor_read_uleb(&packed));
        VECTOR_PUSH(&tree->ranges, range);
    }
}

void inline_tree_free(struct inline_tree *tree)
{
    VECTOR_FREE(&tree->calls);
    VECTOR_FREE(&tree->ranges);
}

void sequence_record_pack(byte_vector *bytes, const struct sequence_record *record)
{
    const uint64_t numbers[] = {
        record->end - record->start, record->position, record->table, record->flags,
        record->first_line,          record->row_count};
    byte_vector_append_ulebs(bytes, numbers, ARRAY_SIZE(numbers));
    append_field(bytes, record->files);
    append_field(bytes, record->rows);
}

struct sequence_record sequence_record_unpack(uint64_t start, struct cursor payload)
{
    struct sequence_record record = {.start = start, .end = start + cursor_read_uleb(&payload)};
    record.position = cursor_read_uleb(&payload);
    record.table = (uint32_t)cursor_read_uleb(&payload);
    record.flags = (uint32_t)cursor_read_uleb(&payload);
    record.first_line = (uint32_t)cursor_read_uleb(&payload);
    record.row_count = (uint32_t)cursor_read_uleb(&payload);
    record.files = read_field(&payload);
    record.rows = read_field(&payload);
    return record;
}

/* A packed row is its address step, its column with these flags below it, its change of line, and
 * the fields that the flags announce. */
enum { ROW_HAS_FILE = 1, ROW_HAS_DISCRIMINATOR = 2, ROW_FLAG_BITS = 2 };

static bool have_same_location(const struct line_row *left, const struct line_row *right)
{
    return left->line == right->line && left->column == right->column &&
           left->file == right->file && left->discriminator == right->discriminator;
}

uint32_t line_rows_pack(byte_vector *bytes, const struct line_row *rows, size_t count)
{
    struct line_row previous = {.address = rows->address, .file = UINT32_MAX};
    uint32_t packed_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct line_row *row = &rows[i];
        /* Where a row starts matters only if it is the nearest to a line 0. */
        if (i && have_same_location(row, &previous) && (i + 1 == count || row[1].line))
            continue;
        unsigned flags = (row->file != previous.file ? ROW_HAS_FILE : 0) |
                         (row->discriminator ? ROW_HAS_DISCRIMINATOR : 0);
        uint8_t *end = VECTOR_RESERVE(bytes, (size_t)5 * ULEB_SIZE_MAX);
        end = store_uleb(end, row->address - previous.address);
        end = store_uleb(end, (uint64_t)row->column << ROW_FLAG_BITS | flags);
        end = store_uleb(end, zigzag_encode(row->line - previous.line));
        if (flags & ROW_HAS_FILE)
            end = store_uleb(end, row->file);
        if (flags & ROW_HAS_DISCRIMINATOR)
            end = store_uleb(end, row->discriminator);
        bytes->count = (size_t)(end - bytes->items);
        previous = *row;
        packed_count++;
    }
    return packed_count;
}

void line_rows_unpack(struct cursor packed, uint64_t start, line_row_vector *rows)
{
    rows->count = 0;
    for (struct line_row row = {.address = start, .file = UINT32_MAX};
         cursor_get_remaining(&packed);) {
        row.address += cursor_read_uleb(&packed);
        uint64_t column = cursor_read_uleb(&packed);
        row.column = (uint32_t)(column >> ROW_FLAG_BITS);
        row.line += zigzag_decode(cursor_read_uleb(&packed));
        if (column & ROW_HAS_FILE)
            row.file = (uint32_t)cursor_read_uleb(&packed);
        row.discriminator =
            column & ROW_HAS_DISCRIMINATOR ? (uint32_t)cursor_read_uleb(&packed) : 0;
        VECTOR_PUSH(rows, row);
    }
}
