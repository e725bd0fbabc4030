#include "convert/extract/gsym/function.h"

#include <inttypes.h>

enum { SAME_ADDRESS_COUNT_MAX = 1024 }; /* docs/limits.md */

/* An InlineInfo whose children are being read. */
struct open_node {
    uint64_t base_address; /* of its children's ranges */
    uint32_t call;         /* the index plus one of it, or of the call around it; or 0 */
    bool is_call;
};

struct gsym_scratch {
    struct window address_window, offset_window, info_window;
    VECTOR(struct open_node) open_nodes;
    u32_vector postorder_indexes; /* by call index */
    VECTOR(struct extracted_call) calls;
    VECTOR(struct unit_declaration) callees;
};

struct gsym_decoder {
    const struct gsym_tables *gsym;
    struct gsym_scratch *scratch;
    struct error *error;
    struct table_function *function;
    uint64_t address; /* of the FunctionInfo; the function may start later */
};

static void free_scratch(void *memory)
{
    struct gsym_scratch *scratch = memory;
    VECTOR_FREE(&scratch->address_window.bytes);
    VECTOR_FREE(&scratch->offset_window.bytes);
    VECTOR_FREE(&scratch->info_window.bytes);
    VECTOR_FREE(&scratch->open_nodes);
    VECTOR_FREE(&scratch->postorder_indexes);
    VECTOR_FREE(&scratch->calls);
    VECTOR_FREE(&scratch->callees);
}

static bool report_malformed(const struct gsym_decoder *decoder, uint64_t offset,
                             const char *message)
{
    return section_error_set(decoder->error, decoder->gsym->data.file, "GSYM", offset,
                             "%s, for the function at %#" PRIx64, message, decoder->address);
}

static uint64_t read_uint_at(const struct gsym_decoder *decoder, struct window *window,
                             uint64_t offset, size_t size)
{
    struct cursor at = section_data_peek(&decoder->gsym->data, window, offset, size);
    return cursor_read_uint(&at, size);
}

/* ---- The address range ---- */

static uint64_t read_address(const struct gsym_decoder *decoder, uint64_t index)
{
    const struct gsym_header *header = &decoder->gsym->header;
    return header->base_address + read_uint_at(decoder, &decoder->scratch->address_window,
                                               GSYM_HEADER_SIZE + (index * header->address_size),
                                               header->address_size);
}

static uint64_t read_info_offset(const struct gsym_decoder *decoder, uint64_t index)
{
    return read_uint_at(decoder, &decoder->scratch->offset_window,
                        decoder->gsym->header.info_offsets_offset + (4 * index), 4);
}

/* The size of an entry, within the `max_size` bytes before the next address. One of size 0 has all
 * of those, or only its first byte if it is the last. */
static uint64_t read_size(const struct gsym_decoder *decoder, uint64_t index, uint64_t max_size,
                          bool is_last)
{
    uint64_t size =
        read_uint_at(decoder, &decoder->scratch->info_window, read_info_offset(decoder, index), 4);
    return MIN(size ? size : is_last ? 1 : UINT32_MAX, max_size);
}

/* An address belongs to the last entries that start at or before it, and of those to the first that
 * contains it. */
static bool find_range(const struct gsym_decoder *decoder, uint64_t index)
{
    const struct gsym_header *header = &decoder->gsym->header;
    uint64_t first = index, end = index + 1;
    while (first && end - first <= SAME_ADDRESS_COUNT_MAX &&
           read_address(decoder, first - 1) == decoder->address)
        first--;
    while (end < header->function_count && end - first <= SAME_ADDRESS_COUNT_MAX &&
           read_address(decoder, end) == decoder->address)
        end++;
    decoder->function->decoded_size += 8 * (end - first);
    bool is_last = end == header->function_count;
    uint64_t next_address = is_last ? UINT64_MAX : read_address(decoder, end);
    uint64_t entry_offset = GSYM_HEADER_SIZE + (index * header->address_size);
    if (end - first > SAME_ADDRESS_COUNT_MAX)
        return report_malformed(decoder, entry_offset,
                                "the entries at one address are over the limit of 1,024");
    if (next_address < decoder->address)
        return report_malformed(decoder, entry_offset, "the entries are not in address order");
    uint64_t max_size = next_address - decoder->address, hidden_size = 0;
    for (uint64_t i = first; i < index; i++) {
        uint64_t size = read_size(decoder, i, max_size, is_last);
        hidden_size = MAX(hidden_size, size);
    }
    decoder->function->start = decoder->address + hidden_size;
    decoder->function->end = decoder->address + read_size(decoder, index, max_size, is_last);
    return true;
}

/* ---- LineTable ---- */

static uint32_t read_file_index(const struct gsym_decoder *decoder, struct cursor *at)
{
    uint64_t file = cursor_read_uleb(at);
    return file < decoder->gsym->files.count ? (uint32_t)file : cursor_fail(at);
}

static bool read_line_table(const struct gsym_decoder *decoder, struct cursor at)
{
    struct table_function *function = decoder->function;
    uint64_t min_delta = cursor_read_sleb(&at);
    uint64_t line_range = cursor_read_sleb(&at) - min_delta + 1;
    struct line_row row = {
        .address = decoder->address, .file = 1, .line = (uint32_t)cursor_read_uleb(&at)};
    function->rows.count = 0;
    for (unsigned opcode; (opcode = cursor_read_u8(&at)) != LINE_END;) {
        uint64_t address_delta;
        if (opcode == LINE_SET_FILE) {
            row.file = read_file_index(decoder, &at);
            continue;
        }
        if (opcode == LINE_ADVANCE_LINE) {
            row.line += (uint32_t)cursor_read_sleb(&at);
            continue;
        }
        if (opcode == LINE_ADVANCE_PC) {
            address_delta = cursor_read_uleb(&at);
        } else if (line_range) {
            row.line += (uint32_t)(min_delta + ((opcode - LINE_SPECIAL) % line_range));
            address_delta = (opcode - LINE_SPECIAL) / line_range;
        } else {
            return false;
        }
        if (row.file >= decoder->gsym->files.count)
            return false;
        if (address_delta >= function->end - row.address)
            break;
        row.address += address_delta;
        table_function_add_row(function,
                               (struct line_row){.address = MAX(row.address, function->start),
                                                 .file = row.file,
                                                 .line = row.line});
    }
    return !at.failed;
}

/* ---- InlineInfo ---- */

/* Reads a node that has `range_count` ranges, and opens it. Returns whether it has children. A node
 * without a call file, as the root is, gives no frame. */
static bool read_inline_node(const struct gsym_decoder *decoder, struct cursor *at,
                             uint64_t range_count)
{
    struct table_function *function = decoder->function;
    struct gsym_scratch *scratch = decoder->scratch;
    struct open_node parent = scratch->open_nodes.count
                                  ? VECTOR_LAST(&scratch->open_nodes)
                                  : (struct open_node){.base_address = decoder->address};
    struct open_node node = {.call = parent.call};
    size_t first_range = function->call_ranges.count;
    uint32_t call = (uint32_t)scratch->calls.count + 1;
    for (uint64_t i = 0; i < range_count && !at->failed; i++) {
        uint64_t start = parent.base_address + cursor_read_uleb(at);
        uint64_t end = start + cursor_read_uleb(at);
        node.base_address = i ? MIN(node.base_address, start) : start;
        if (start < end)
            VECTOR_PUSH(&function->call_ranges, (struct ranked_interval){start, end, 0, call});
    }
    bool has_children = cursor_read_u8(at);
    uint64_t name_offset = cursor_read_uint(at, 4);
    uint32_t file = read_file_index(decoder, at);
    uint32_t line = (uint32_t)cursor_read_uleb(at);
    const struct line_table_file *entry = &decoder->gsym->files.items[file];
    node.is_call = entry->directory || entry->name;
    if (node.is_call) {
        node.call = call;
        bool has_low_pc = node.base_address >= decoder->function->start &&
                          node.base_address < decoder->function->end;
        VECTOR_PUSH(&scratch->calls, (struct extracted_call){.parent = parent.call,
                                                             .file = file,
                                                             .line = line,
                                                             .has_low_pc = has_low_pc,
                                                             .low_pc = node.base_address});
        VECTOR_PUSH(&scratch->callees,
                    (struct unit_declaration){
                        .name = string_ref_create(STRINGS_OF_TABLE_NAMES, name_offset)});
        VECTOR_PUSH(&scratch->postorder_indexes, 0);
    } else {
        function->call_ranges.count = first_range;
    }
    VECTOR_PUSH(&scratch->open_nodes, node);
    return has_children;
}

/* Where siblings overlap, GSYM's first one wins, and in the model the last. In reverse postorder,
 * parents still precede their calls, and siblings are reversed. */
static void add_calls_in_reverse_postorder(const struct gsym_decoder *decoder)
{
    struct table_function *function = decoder->function;
    const struct gsym_scratch *scratch = decoder->scratch;
    const uint32_t *postorder_indexes = scratch->postorder_indexes.items;
    uint32_t count = (uint32_t)scratch->calls.count;
    VECTOR_APPEND(&function->calls, scratch->calls.items, count);
    VECTOR_APPEND(&function->callees, scratch->callees.items, count);
    for (uint32_t i = 0; i < count; i++) {
        struct extracted_call call = scratch->calls.items[i];
        call.parent = call.parent ? count - postorder_indexes[call.parent - 1] : 0;
        function->calls.items[count - 1 - postorder_indexes[i]] = call;
        function->callees.items[count - 1 - postorder_indexes[i]] = scratch->callees.items[i];
    }
    VECTOR_FOR_EACH (range, &function->call_ranges)
        range->priority = range->value = count - postorder_indexes[range->value - 1];
}

/* The nodes are in preorder, and one without ranges ends each list of children. */
static bool read_inline_info(const struct gsym_decoder *decoder, struct cursor at)
{
    struct gsym_scratch *scratch = decoder->scratch;
    struct table_function *function = decoder->function;
    scratch->open_nodes.count = scratch->postorder_indexes.count = 0;
    scratch->calls.count = scratch->callees.count = 0;
    function->calls.count = function->callees.count = function->call_ranges.count = 0;
    uint32_t closed_count = 0;
    do {
        uint64_t range_count = cursor_read_uleb(&at);
        if ((range_count && read_inline_node(decoder, &at, range_count)) ||
            !scratch->open_nodes.count)
            continue;
        struct open_node node = scratch->open_nodes.items[--scratch->open_nodes.count];
        if (node.is_call)
            scratch->postorder_indexes.items[node.call - 1] = closed_count++;
    } while (scratch->open_nodes.count && !at.failed);
    if (!at.failed)
        add_calls_in_reverse_postorder(decoder);
    return !at.failed;
}

/* ---- FunctionInfo ---- */

static bool read_records(const struct gsym_decoder *decoder, uint64_t offset)
{
    const struct section_data *data = &decoder->gsym->data;
    struct window *window = &decoder->scratch->info_window;
    for (uint64_t size;; offset += 8 + size) {
        struct cursor at = section_data_peek(data, window, offset, 8);
        uint64_t type = cursor_read_uint(&at, 4);
        size = cursor_read_uint(&at, 4);
        if (at.failed || size > data->size - offset - 8)
            return report_malformed(decoder, offset, "a FunctionInfo is truncated");
        decoder->function->decoded_size += 8 + size;
        if (type == INFO_END_OF_LIST)
            return true;
        if (type != INFO_LINE_TABLE && type != INFO_INLINE)
            continue;
        at = section_data_peek(data, window, offset + 8, size);
        struct cursor payload = cursor_take(&at, size);
        if (type == INFO_LINE_TABLE && !read_line_table(decoder, payload))
            return report_malformed(
                decoder, offset, "a line table is truncated, or has an invalid file or line range");
        if (type == INFO_INLINE && !read_inline_info(decoder, payload))
            return report_malformed(decoder, offset,
                                    "an inline tree is truncated, or has an invalid file");
    }
}

static bool decode_function(const void *context, void *scratch, uint64_t index, struct error *error,
                            struct table_function *function)
{
    struct gsym_decoder decoder = {context, scratch, error, function, 0};
    decoder.address = read_address(&decoder, index);
    if (!find_range(&decoder, index))
        return false;
    uint64_t offset = read_info_offset(&decoder, index);
    function->name_offset = read_uint_at(&decoder, &decoder.scratch->info_window, offset + 4, 4);
    return function->start >= function->end || read_records(&decoder, offset + 8);
}

void gsym_set_function_decoder(struct function_array *table)
{
    table->decode_function = decode_function;
    table->free_scratch = free_scratch;
    table->scratch_size = sizeof(struct gsym_scratch);
}
