/* GSYM as an object format: a debug file with an ID, and without segments, symbol tables or a
 * known architecture. Its one section is the whole file. */
#include "format/object/gsym/gsym.h"

#include "format/object/identity.h"
#include "format/object/parser.h"
#include "format/object/section_error.h"
#include "format/support/cursor.h"

#include <inttypes.h>

static enum file_kind detect_kind(const struct file_head *head)
{
    uint32_t magic = load_le32(head->bytes);
    /* Big-endian, the magic number is the text "GSYM", which a text file may start with too. */
    bool is_gsym = magic == GSYM_MAGIC ? !head->bytes[5]
                                       : __builtin_bswap32(magic) == GSYM_MAGIC && !head->bytes[4];
    return is_gsym ? FILE_GSYM : FILE_OTHER;
}

static bool locate_tables(const struct object_file *file, struct error *error,
                          struct gsym_header *header)
{
    uint64_t addresses_size = (uint64_t)header->function_count * header->address_size;
    header->info_offsets_offset = (GSYM_HEADER_SIZE + addresses_size + 3) & ~UINT64_C(3);
    uint64_t count_offset = header->info_offsets_offset + (UINT64_C(4) * header->function_count);
    header->files_offset = count_offset + 4;
    uint8_t count[4];
    if (!object_file_check_extent(file, "the address table", 0, header->files_offset, error) ||
        !object_file_read(file, count_offset, sizeof count, error, count))
        return false;
    header->file_count = (uint32_t)load_uint(count, sizeof count, file->big_endian);
    return object_file_check_extent(file, "the file table", header->files_offset,
                                    UINT64_C(8) * header->file_count, error) &&
           object_file_check_extent(file, "the string table", header->strings_offset,
                                    header->strings_size, error);
}

bool gsym_read_header(const struct object_file *file, struct error *error,
                      struct gsym_header *header)
{
    uint8_t bytes[GSYM_HEADER_SIZE];
    if (!object_file_check_extent(file, "the header", 0, sizeof bytes, error) ||
        !object_file_read(file, 0, sizeof bytes, error, bytes))
        return false;
    struct cursor at = cursor_create(bytes, sizeof bytes, file->big_endian);
    cursor_skip(&at, 4); /* the magic number */
    uint64_t version = cursor_read_uint(&at, 2);
    if (version != GSYM_VERSION)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s has GSYM version %" PRIu64 ", and symdex reads only version %d",
                         file->path, version, GSYM_VERSION);
    header->address_size = cursor_read_u8(&at);
    header->uuid_size = cursor_read_u8(&at);
    header->base_address = cursor_read_uint(&at, 8);
    header->function_count = (uint32_t)cursor_read_uint(&at, 4);
    header->strings_offset = (uint32_t)cursor_read_uint(&at, 4);
    header->strings_size = (uint32_t)cursor_read_uint(&at, 4);
    memcpy(header->uuid, at.at, sizeof header->uuid);
    if (header->address_size > 8 || __builtin_popcount(header->address_size) != 1)
        return section_error_set(error, file, "the header", 6,
                                 "the address size is %u, not 1, 2, 4 or 8", header->address_size);
    if (header->uuid_size > GSYM_UUID_SIZE_MAX)
        return section_error_set(error, file, "the header", 7, "the UUID size %u is over %d",
                                 header->uuid_size, GSYM_UUID_SIZE_MAX);
    return locate_tables(file, error, header);
}

static bool parse_headers(struct object_file *binary, const struct file_head *head,
                          struct error *error)
{
    binary->big_endian = load_le32(head->bytes) != GSYM_MAGIC;
    struct gsym_header header = {};
    if (!gsym_read_header(binary, error, &header))
        return false;
    binary->sections = object_file_allocate(binary, 2, sizeof *binary->sections, error);
    if (!binary->sections)
        return false;
    binary->section_count = 2;
    binary->sections[0].name = "";
    binary->sections[1] =
        (struct object_section){.name = "GSYM", .size = binary->size, .stored = true};
    binary->is_64 = binary->debug_only = true;
    binary->type = BINARY_MOVABLE;
    memcpy(binary->arch, "unknown", sizeof "unknown");
    object_file_set_id(binary, ID_GNU, header.uuid, header.uuid_size);
    return true;
}

static uint32_t get_index_flags(const struct object_file *)
{
    return OBJECT_INDEX_FLAG_GSYM;
}

static bool visit_debug_file_paths(struct debug_path_search *, const char *)
{
    return false;
}

static bool find_symbol_table(const struct object_file *, enum symbol_table_kind, struct error *,
                              struct symbol_table *table)
{
    table->entry_size = 1;
    return true;
}

static bool visit_symbols(const struct symbol_table *, symbol_visitor *, void *, struct error *)
{
    return true;
}

const struct object_format gsym_format = {
    .kind = FILE_GSYM,
    .name = "GSYM",
    .id_name = "UUID",
    .debug_file_name = "debug file",
    .dwarf_section_prefix = ".",
    .index_section_name = ".symdex",
    .has_symbol_sizes = true,
    .is_debug_information = true,
    .detect_kind = detect_kind,
    .parse_headers = parse_headers,
    .get_index_flags = get_index_flags,
    .visit_debug_file_paths = visit_debug_file_paths,
    .find_symbol_table = find_symbol_table,
    .visit_symbols = visit_symbols,
};
