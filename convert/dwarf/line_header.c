#include "convert/dwarf/line_header.h"

enum { LNCT_LLVM_SOURCE = 0x2001 }; /* DW_LNCT_LLVM_source, which dwarf.h lacks */

/* False at the empty string that ends a list. */
static bool read_legacy_name(struct cursor *at, struct line_entry *entry)
{
    *entry = (struct line_entry){.name.form = DW_FORM_string};
    value_read_direct(at, LAYOUT_STRING, &entry->name);
    return entry->name.number > 0;
}

bool line_header_read_legacy_file(struct line_header *header, struct cursor *at)
{
    struct line_entry file;
    if (!read_legacy_name(at, &file))
        return false;
    file.directory = (uint32_t)cursor_read_uleb(at);
    cursor_read_uleb(at); /* its time */
    cursor_read_uleb(at); /* its size */
    VECTOR_PUSH(&header->files, file);
    return true;
}

/* Before DWARF 5, both lists count from 1. */
static void read_legacy_lists(struct line_header *header, struct cursor *at)
{
    struct line_entry entry = {};
    VECTOR_PUSH(&header->files, entry);
    do
        VECTOR_PUSH(&header->directories, entry);
    while (read_legacy_name(at, &entry));
    while (line_header_read_legacy_file(header, at))
        continue;
}

/* The first half of a DW_FORM_data16 value, which always has `bytes`. */
static uint64_t load_digest(const struct attribute_value *value)
{
    if (!value->bytes)
        unreachable();
    return load_le64(value->bytes);
}

static void read_entry_list(const struct line_header *header, struct cursor *at,
                            line_entry_vector *list)
{
    struct {
        uint64_t content, form;
        unsigned layout;
    } fields[UINT8_MAX];
    size_t field_count = cursor_read_u8(at);
    for (size_t i = 0; i < field_count; i++) {
        fields[i].content = cursor_read_uleb(at);
        fields[i].form = cursor_read_uleb(at);
        fields[i].layout = form_get_layout(fields[i].form, header->encoding);
    }
    uint64_t count = cursor_read_uleb(at);
    if (count > cursor_get_remaining(at))
        cursor_fail(at);
    for (; count > 0 && !at->failed; count--) {
        struct line_entry entry = {};
        for (size_t i = 0; i < field_count; i++) {
            struct attribute_value value = {.form = (uint16_t)fields[i].form};
            value_read(at, fields[i].layout, header->encoding, &value);
            if (fields[i].content == DW_LNCT_path)
                entry.name = value;
            else if (fields[i].content == LNCT_LLVM_SOURCE)
                entry.source = value;
            else if (fields[i].content == DW_LNCT_directory_index)
                entry.directory = (uint32_t)MIN(value.number, UINT32_MAX);
            else if (fields[i].content == DW_LNCT_MD5 && value.form == DW_FORM_data16 &&
                     !at->failed)
                entry.digest = load_digest(&value);
        }
        VECTOR_PUSH(list, entry);
    }
}

static const char *check_entries(const struct line_header *header, const line_entry_vector *entries)
{
    VECTOR_FOR_EACH (entry, entries) {
        if (entry->name.form && value_get_string(&entry->name).location == STRING_ABSENT)
            return "a path of a line table has a form that is no string or string offset";
        if (entry->directory && entry->directory >= header->directories.count)
            return "a file's directory index is past the end of the line table's directories";
    }
    return nullptr;
}

void line_header_free(struct line_header *header)
{
    VECTOR_FREE(&header->directories);
    VECTOR_FREE(&header->files);
}

const char *line_header_read(const struct raw_unit *raw, uint8_t address_size,
                             struct line_header *header)
{
    struct cursor *program = &header->program;
    *program = raw->body;
    uint16_t version = (uint16_t)cursor_read_uint(program, 2);
    if (version < 2 || version > 5)
        return "a line table's version is not one of 2 to 5";
    header->encoding = (struct encoding){version, address_size, raw->offset_size};
    if (version >= 5) {
        cursor_skip(program, 1); /* the size of an address, which operands show */
        if (cursor_read_u8(program))
            return "a line table has segment selectors";
    }
    struct cursor at = cursor_take(program, cursor_read_uint(program, raw->offset_size));
    header->minimum_instruction_length = cursor_read_u8(&at);
    header->operations_per_instruction = version >= 4 ? cursor_read_u8(&at) : 1;
    cursor_skip(&at, 1); /* default_is_stmt */
    header->line_base = (int8_t)cursor_read_u8(&at);
    header->line_range = cursor_read_u8(&at);
    header->opcode_base = cursor_read_u8(&at);
    header->operand_counts = at.at;
    cursor_skip(&at, header->opcode_base - 1U);
    header->directories.count = header->files.count = 0;
    if (version >= 5) {
        read_entry_list(header, &at, &header->directories);
        read_entry_list(header, &at, &header->files);
    } else {
        read_legacy_lists(header, &at);
    }
    if (at.failed)
        return "a line table's header is malformed or truncated";
    if (!header->line_range)
        return "a line table's header has a line range of 0";
    const char *parse_error = check_entries(header, &header->directories);
    return parse_error ? parse_error : check_entries(header, &header->files);
}
