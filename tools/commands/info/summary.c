#include "tools/commands/info/summary.h"

#include "format/support/hints.h"
#include "format/support/vector.h"
#include "tools/support/json_writer.h"

#include <inttypes.h>

enum { BAR_WIDTH = 30 };

/* The names of one enum value. */
struct enum_label {
    const char *json_name, *description;
};

static const struct enum_label id_kinds[] = {
    [SYMDEX_ID_GNU] = {"gnu", "build ID"},
    [SYMDEX_ID_UUID] = {"uuid", "UUID"},
    [SYMDEX_ID_GO] = {"go", "Go build ID"},
    [SYMDEX_ID_HASHES] = {"hashes", "hashes"},
};

static const struct enum_label details[] = {
    [SYMDEX_DETAIL_FULL] = {"full", "full"},
    [SYMDEX_DETAIL_LINES] = {"lines", "lines (no columns or declarations)"},
    [SYMDEX_DETAIL_FUNCTIONS] = {"functions", "functions (no files or lines)"},
};

/* In the order of the SYMDEX_MISSING_* bits. */
static const struct enum_label missing_parts[] = {
    {"dwarf", "all DWARF (it holds only symbols)"},
    {"supplement", "the file that dwz shares"},
    {"split", "some split DWARF (.dwo or .dwp)"},
    {"units", "some malformed DWARF"},
    {"substituted", "all DWARF (it was made from Go's pclntab or from GSYM)"},
};

/* An index from a later release may have values that these tables lack. */
static struct enum_label get_label(const struct enum_label *labels, size_t count, size_t value)
{
    return value < count && labels[value].json_name ? labels[value]
                                                    : (struct enum_label){"unknown", "unknown"};
}

#define GET_LABEL(labels, value) get_label(labels, ARRAY_SIZE(labels), value)

static struct enum_label get_object_format(const symdex_info *info)
{
    if (info->flags & SYMDEX_BINARY_GSYM)
        return (struct enum_label){"gsym", "GSYM"};
    if (info->flags & SYMDEX_BINARY_PE)
        return (struct enum_label){"pe", "PE"};
    if (info->flags & SYMDEX_BINARY_WASM)
        return (struct enum_label){"wasm", "WebAssembly"};
    return info->flags & SYMDEX_BINARY_MACHO ? (struct enum_label){"mach-o", "Mach-O"}
                                             : (struct enum_label){"elf", "ELF"};
}

static const char *get_binary_type(const symdex_info *info)
{
    if (info->flags & SYMDEX_BINARY_RELOCATABLE)
        return "relocatable";
    return info->flags & SYMDEX_BINARY_FIXED ? "fixed-address" : "position-independent";
}

static const char *get_byte_order(const symdex_info *info)
{
    return info->flags & SYMDEX_BINARY_BIG_ENDIAN ? "big" : "little";
}

/* In hex whatever its kind, which is what --build-id takes. */
static void write_id(struct output *output, const symdex_info *info)
{
    for (size_t i = 0; i < info->id_size; i++)
        output_write_hex(output, info->id[i], 2);
}

static void write_permissions(struct output *output, uint32_t permissions)
{
    output_write_char(output, permissions & SYMDEX_READ ? 'r' : '-');
    output_write_char(output, permissions & SYMDEX_WRITE ? 'w' : '-');
    output_write_char(output, permissions & SYMDEX_EXECUTE ? 'x' : '-');
}

/* ---- Text ---- */

static void write_missing(struct output *output, uint32_t missing)
{
    for (const char *separator = ""; missing; missing &= missing - 1, separator = ", ")
        output_format(output, "%s%s", separator,
                      GET_LABEL(missing_parts, (size_t)__builtin_ctz(missing)).description);
}

static void write_properties(struct output *output, const symdex_info *info)
{
    output_write_string(output, "index        ");
    output_write_text(output, info->path[0] ? info->path : "(in memory)");
    output_format(output, "\nformat       version %" PRIu32 "\nbinary       %s, ",
                  info->format_version, get_object_format(info).description);
    output_write_text(output, info->arch);
    output_format(output, ", %" PRIu32 "-bit, %s-endian, %s\n%-13s", 8 * info->address_size,
                  get_byte_order(info), get_binary_type(info),
                  GET_LABEL(id_kinds, info->id_kind).description);
    write_id(output, info);
    if (info->soname[0]) {
        output_write_string(output, "\nsoname       ");
        output_write_text(output, info->soname);
    }
    output_format(output, "\ndetail       %s\nmissing      %s",
                  GET_LABEL(details, info->detail).description, info->missing ? "" : "nothing");
    write_missing(output, info->missing);
    output_write_char(output, '\n');
    if (info->segment_count && !(info->flags & SYMDEX_BINARY_FILE_OFFSETS))
        output_write_string(output,
                            "file offsets unknown (made from a debug file without its binary)\n");
    if (info->flags & SYMDEX_BINARY_PREFIX_MAPS)
        output_write_string(output, "source paths converted with --prefix-map\n");
}

static void write_tables(struct output *output, const symdex_info *info)
{
    uint64_t largest = 1;
    for (size_t i = 0; i < info->table_count; i++)
        largest = MAX(largest, info->tables[i].size);
    output_format(output, "\n%-16s %11s %12s %6s\n", "table", "count", "bytes", "share");
    for (size_t i = 0; i < info->table_count; i++) {
        const symdex_table *table = &info->tables[i];
        output_format(output, "%-16s ", table->name);
        if (table->count)
            output_format(output, "%11" PRIu64, table->count);
        else
            output_write_spaces(output, 11);
        output_format(output, " %12" PRIu64 " %5.1f%%", table->size,
                      100 * (double)table->size / (double)info->size);
        uint64_t bar = (table->size * BAR_WIDTH + largest / 2) / largest;
        for (uint64_t mark = 0; mark < bar; mark++)
            output_write_string(output, mark ? "#" : "  #");
        output_write_char(output, '\n');
    }
    output_format(output, "%-28s %12" PRIu64 "\n", "total", info->size);
}

static void write_address_range(struct output *output, const symdex_info *info, uint64_t start,
                                uint64_t size)
{
    unsigned digits = info->address_size == 4 ? 8 : 16;
    output_write_spaces(output, 2);
    output_write_hex(output, start, digits);
    output_write_char(output, '-');
    output_write_hex(output, start + size, digits);
    output_write_spaces(output, 2);
}

static symdex_status write_layout(struct output *output, const symdex *index)
{
    const symdex_info *info = symdex_get_info(index);
    if (info->segment_count)
        output_write_string(output, "\nsegments\n");
    for (size_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        write_address_range(output, info, segment->address, segment->size);
        write_permissions(output, segment->permissions);
        if (info->flags & SYMDEX_BINARY_FILE_OFFSETS)
            output_format(output, "  file offset 0x%" PRIx64, segment->file_offset);
        output_write_char(output, '\n');
    }
    if (info->section_count)
        output_write_string(output, "\nsections\n");
    for (size_t i = 0; i < info->section_count; i++) {
        symdex_section section;
        symdex_status status = symdex_get_section(index, i, &section);
        if (status != SYMDEX_OK)
            return status;
        write_address_range(output, info, section.address, section.size);
        output_write_string(output, section.executable ? "code  " : "data  ");
        output_write_text(output, section.name);
        output_write_char(output, '\n');
    }
    return SYMDEX_OK;
}

symdex_status summary_write_text(struct output *output, const symdex *index, bool layout)
{
    write_properties(output, symdex_get_info(index));
    write_tables(output, symdex_get_info(index));
    return layout ? write_layout(output, index) : SYMDEX_OK;
}

/* ---- JSON ---- */

static void write_json_properties(struct json_writer *json, const symdex_info *info)
{
    json_write_string(json, "path", info->path);
    json_write_number(json, "size", info->size);
    json_write_number(json, "version", info->format_version);
    json_write_string(json, "format", get_object_format(info).json_name);
    json_write_string(json, "arch", info->arch);
    json_write_number(json, "address_size", info->address_size);
    json_write_string(json, "byte_order", get_byte_order(info));
    json_write_string(json, "type", get_binary_type(info));
    json_write_string(json, "id_kind", GET_LABEL(id_kinds, info->id_kind).json_name);
    json_begin_value(json, "id");
    output_write_char(json->output, '"');
    write_id(json->output, info);
    output_write_char(json->output, '"');
    json_write_string(json, "soname", info->soname);
    json_write_string(json, "detail", GET_LABEL(details, info->detail).json_name);
    json_begin_array(json, "missing");
    for (uint32_t missing = info->missing; missing; missing &= missing - 1)
        json_write_string(json, nullptr,
                          GET_LABEL(missing_parts, (size_t)__builtin_ctz(missing)).json_name);
    json_end_array(json);
    json_write_bool(json, "prefix_maps", info->flags & SYMDEX_BINARY_PREFIX_MAPS);
}

static void write_json_tables(struct json_writer *json, const symdex_info *info)
{
    json_begin_array(json, "tables");
    for (size_t i = 0; i < info->table_count; i++) {
        json_begin_object(json, nullptr);
        json_write_string(json, "name", info->tables[i].name);
        json_write_number(json, "count", info->tables[i].count);
        json_write_number(json, "size", info->tables[i].size);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_json_segments(struct json_writer *json, const symdex_info *info)
{
    json_begin_array(json, "segments");
    for (size_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        json_begin_object(json, nullptr);
        json_write_address(json, "address", segment->address);
        json_write_number(json, "size", segment->size);
        if (info->flags & SYMDEX_BINARY_FILE_OFFSETS) {
            json_write_number(json, "file_offset", segment->file_offset);
            json_write_number(json, "file_size", segment->file_size);
        }
        json_begin_value(json, "permissions");
        output_write_char(json->output, '"');
        write_permissions(json->output, segment->permissions);
        output_write_char(json->output, '"');
        json_end_object(json);
    }
    json_end_array(json);
}

symdex_status summary_write_json(struct output *output, const symdex *index)
{
    const symdex_info *info = symdex_get_info(index);
    struct json_writer json = {.output = output};
    json_begin_object(&json, nullptr);
    write_json_properties(&json, info);
    write_json_tables(&json, info);
    write_json_segments(&json, info);
    json_begin_array(&json, "sections");
    for (size_t i = 0; i < info->section_count; i++) {
        symdex_section section;
        symdex_status status = symdex_get_section(index, i, &section);
        if (status != SYMDEX_OK)
            return status;
        json_begin_object(&json, nullptr);
        json_write_address(&json, "address", section.address);
        json_write_number(&json, "size", section.size);
        json_write_bool(&json, "executable", section.executable);
        json_write_string(&json, "name", section.name);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    return SYMDEX_OK;
}
