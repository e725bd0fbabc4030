/* The headers of a PE32 or PE32+ image, as Microsoft's "PE Format" lays them out. */
#include "format/object/arch.h"
#include "format/object/debug_file_paths.h"
#include "format/object/identity.h"
#include "format/object/parser.h"
#include "format/object/pe/image.h"
#include "format/object/pe/symbols.h"
#include "format/object/section_error.h"
#include "format/support/cursor.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

static constexpr uint32_t IMAGE_SCN_MEM_WRITE = 0x80000000;
enum {
    IMAGE_SCN_CNT_CODE = 0x20,
    IMAGE_SCN_MEM_DISCARDABLE = 0x2000000,
    IMAGE_SCN_MEM_EXECUTE = 0x20000000,
    IMAGE_SCN_MEM_READ = 0x40000000,
};
enum { IMAGE_FILE_RELOCS_STRIPPED = 1, IMAGE_DEBUG_TYPE_CODEVIEW = 2 };
enum { MAGIC_PE32 = 0x10b, MAGIC_PE32_PLUS = 0x20b };
enum { DIRECTORY_EXPORT = 0, DIRECTORY_EXCEPTION = 3, DIRECTORY_DEBUG = 6, DIRECTORY_COUNT = 7 };
enum {
    SIGNATURE_POINTER_OFFSET = 0x3c, /* e_lfanew */
    FILE_HEADER_SIZE = 24,           /* with the signature */
    OPTIONAL_HEADER_SIZE_MAX = 240,
    SECTION_HEADER_SIZE = 40,
    DEBUG_ENTRY_SIZE = 28,
    GUID_SIZE = 16,
    CODEVIEW_HEADER_SIZE = 24, /* "RSDS", the GUID and the age */
};
enum { SECTION_NAME_SIZE = 128, DEBUG_ENTRY_COUNT_MAX = 64 }; /* docs/limits.md */

struct pe_parser {
    struct object_file *binary;
    struct error *error;
    uint64_t position; /* the file offset of the next header */
    uint16_t optional_header_size;
    struct object_segment headers;
    struct pe_directory directories[DIRECTORY_COUNT];
};

static uint32_t read_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_read_uint(cursor, 4);
}

/* A text file may start with "MZ", but its e_lfanew has no zero byte, or is past its end and so 0.
 */
static enum file_kind detect_kind(const struct file_head *head)
{
    uint32_t signature_offset = load_le32(head->bytes + SIGNATURE_POINTER_OFFSET);
    return memcmp(head->bytes, "MZ", 2) == 0 && signature_offset && signature_offset >> 24 == 0
               ? FILE_PE
               : FILE_OTHER;
}

static bool read_table(const struct pe_parser *pe, const char *description, uint64_t offset,
                       size_t size, void *bytes)
{
    return object_file_check_extent(pe->binary, description, offset, size, pe->error) &&
           object_file_read(pe->binary, offset, size, pe->error, bytes);
}

/* The string table follows the symbols, and starts with its own size. */
static bool read_string_table_size(const struct pe_parser *pe)
{
    struct object_file *binary = pe->binary;
    const struct object_extent *entries = &binary->symbol_entries;
    struct object_extent *names = &binary->symbol_names;
    uint8_t size[4];
    names->offset = entries->offset + entries->size;
    if (!object_file_check_extent(binary, "the COFF symbol table", entries->offset, entries->size,
                                  pe->error))
        return false;
    if (names->offset == binary->size)
        return true;
    if (!read_table(pe, "the COFF string table", names->offset, sizeof size, size))
        return false;
    names->size = load_le32(size);
    return object_file_check_extent(binary, "the COFF string table", names->offset, names->size,
                                    pe->error);
}

static bool read_file_header(struct pe_parser *pe)
{
    struct object_file *binary = pe->binary;
    uint8_t bytes[FILE_HEADER_SIZE];
    if (!read_table(pe, "the COFF file header", pe->position, sizeof bytes, bytes))
        return false;
    if (memcmp(bytes, "PE\0", 4) != 0)
        return error_set(pe->error, ERROR_WRONG_FORMAT,
                         "%s is an MS-DOS program: it has no PE signature at offset 0x%" PRIx64,
                         binary->path, pe->position);
    struct cursor cursor = cursor_create(bytes + 4, sizeof bytes - 4, false);
    binary->machine = (uint32_t)cursor_read_uint(&cursor, 2);
    binary->pe.header_section_count = (uint16_t)cursor_read_uint(&cursor, 2);
    read_u32(&cursor); /* TimeDateStamp */
    uint32_t symbols_offset = read_u32(&cursor);
    uint64_t symbol_count = read_u32(&cursor);
    pe->optional_header_size = (uint16_t)cursor_read_uint(&cursor, 2);
    bool is_fixed = cursor_read_uint(&cursor, 2) & IMAGE_FILE_RELOCS_STRIPPED;
    binary->type = is_fixed ? BINARY_FIXED : BINARY_MOVABLE;
    arch_get_pe_name(binary->machine, binary->arch);
    pe->position += sizeof bytes;
    if (!symbols_offset)
        return true;
    binary->symbol_entries.offset = symbols_offset;
    binary->symbol_entries.size = symbol_count * COFF_SYMBOL_SIZE;
    return read_string_table_size(pe);
}

static bool read_optional_header(struct pe_parser *pe)
{
    struct object_file *binary = pe->binary;
    uint8_t bytes[OPTIONAL_HEADER_SIZE_MAX];
    size_t size = MIN(pe->optional_header_size, sizeof bytes);
    if (!read_table(pe, "the optional header", pe->position, size, bytes))
        return false;
    struct cursor cursor = cursor_create(bytes, size, false);
    unsigned magic = (unsigned)cursor_read_uint(&cursor, 2);
    binary->is_64 = magic == MAGIC_PE32_PLUS;
    size_t word_size = binary->is_64 ? 8 : 4;
    cursor_skip(&cursor, 30 - word_size); /* the standard fields */
    pe->headers.address = cursor_read_uint(&cursor, word_size);
    cursor_skip(&cursor, 28); /* alignments, versions and SizeOfImage */
    pe->headers.size = pe->headers.file_size = read_u32(&cursor);
    pe->headers.permissions = PF_R;
    cursor_skip(&cursor, 12 + (4 * word_size)); /* CheckSum to LoaderFlags */
    uint32_t directory_count = read_u32(&cursor);
    for (uint32_t i = 0; i < MIN(directory_count, DIRECTORY_COUNT); i++) {
        pe->directories[i].rva = read_u32(&cursor);
        pe->directories[i].size = read_u32(&cursor);
    }
    if (cursor.failed || (magic != MAGIC_PE32 && magic != MAGIC_PE32_PLUS))
        return section_error_set(pe->error, binary, "the optional header", pe->position,
                                 "magic 0x%x and size %u are not those of PE32 or PE32+", magic,
                                 pe->optional_header_size);
    if (pe->headers.address > UINT64_MAX - (2 * (uint64_t)UINT32_MAX))
        return section_error_set(pe->error, binary, "the optional header", pe->position,
                                 "ImageBase 0x%" PRIx64 " leaves no address space for the image",
                                 pe->headers.address);
    binary->pe.exports = pe->directories[DIRECTORY_EXPORT];
    binary->pe.exceptions = pe->directories[DIRECTORY_EXCEPTION];
    pe->position += pe->optional_header_size;
    return true;
}

/* A name of more than 8 bytes is "/" and its decimal offset in the string table. */
static bool read_section_name(const struct pe_parser *pe, const uint8_t *field, char *name)
{
    const struct object_extent *strings = &pe->binary->symbol_names;
    memcpy(name, field, COFF_SHORT_NAME_SIZE);
    char *end;
    uint64_t offset = strtoull(name + 1, &end, 10);
    /* Some tools remove the string table, and leave such names. */
    if (name[0] != '/' || end == name + 1 || *end || !strings->size)
        return true;
    if (offset >= strings->size)
        return section_error_set(pe->error, pe->binary, "the section table", pe->position,
                                 "name %s exceeds the size of the string table (%" PRIu64 ")", name,
                                 strings->size);
    memset(name, 0, COFF_SHORT_NAME_SIZE);
    return object_file_read(pe->binary, strings->offset + offset,
                            (size_t)MIN(strings->size - offset, SECTION_NAME_SIZE - 1), pe->error,
                            name);
}

static void add_segment(struct object_file *binary, const struct object_section *section,
                        uint64_t virtual_size, uint32_t flags)
{
    binary->segments[binary->segment_count++] = (struct object_segment){
        .address = section->address,
        .size = virtual_size,
        .file_offset = section->offset,
        .file_size = section->stored ? section->size : 0,
        .permissions = (flags & IMAGE_SCN_MEM_READ ? PF_R : 0U) |
                       (flags & IMAGE_SCN_MEM_WRITE ? PF_W : 0U) |
                       (section->executable ? PF_X : 0U),
    };
}

/* An object_section is stored whole or not at all, so a zero-filled end becomes another one. */
static void add_zero_fill(struct object_file *binary, struct object_section *section,
                          uint64_t virtual_size)
{
    section->link = (uint32_t)binary->section_count;
    binary->sections[binary->section_count++] = (struct object_section){
        .name = section->name,
        .address = section->address + section->size,
        .size = virtual_size - section->size,
        .loaded = true,
        .executable = section->executable,
    };
}

static bool read_section(struct pe_parser *pe, size_t index)
{
    struct object_file *binary = pe->binary;
    struct object_section *section = &binary->sections[index];
    char *name = binary->section_names + (index * SECTION_NAME_SIZE);
    uint8_t bytes[SECTION_HEADER_SIZE];
    if (!read_table(pe, "the section table", pe->position, sizeof bytes, bytes) ||
        !read_section_name(pe, bytes, name))
        return false;
    uint32_t virtual_size = load_le32(bytes + 8);
    uint32_t raw_size = load_le32(bytes + 16); /* rounded up to FileAlignment */
    uint32_t flags = load_le32(bytes + 36);
    virtual_size = virtual_size ? virtual_size : raw_size;
    section->name = name;
    section->address = pe->headers.address + load_le32(bytes + 12);
    section->offset = load_le32(bytes + 20);
    section->stored = raw_size && section->offset;
    section->size = section->stored ? MIN(virtual_size, raw_size) : virtual_size;
    section->executable = flags & (IMAGE_SCN_CNT_CODE | IMAGE_SCN_MEM_EXECUTE);
    /* `objcopy --add-section` puts a section at the image base, where nothing but headers load. */
    section->loaded = (section->executable || !(flags & IMAGE_SCN_MEM_DISCARDABLE)) &&
                      section->address != pe->headers.address &&
                      strcmp(name, binary->format->index_section_name) != 0;
    const struct object_section *previous = section - 1;
    if (!section->loaded) /* keeps the table in address order, for pe_find_section */
        section->address =
            previous->address + (previous->loaded ? pe_get_virtual_size(binary, previous) : 0);
    if (section->address < previous->address)
        return section_error_set(pe->error, binary, "the section table", pe->position,
                                 "%s at 0x%" PRIx64 " precedes the section before it", name,
                                 section->address);
    if (section->loaded)
        add_segment(binary, section, virtual_size, flags);
    if (section->loaded && section->size < virtual_size)
        add_zero_fill(binary, section, virtual_size);
    pe->position += sizeof bytes;
    return !section->stored ||
           object_file_check_extent(binary, name, section->offset, section->size, pe->error);
}

static bool read_sections(struct pe_parser *pe)
{
    struct object_file *binary = pe->binary;
    size_t count = 1 + (size_t)binary->pe.header_section_count;
    binary->sections = object_file_allocate(binary, 2 * count, sizeof *binary->sections, pe->error);
    binary->section_names = object_file_allocate(binary, count, SECTION_NAME_SIZE, pe->error);
    binary->segments = object_file_allocate(binary, count, sizeof *binary->segments, pe->error);
    if (!binary->sections || !binary->section_names || !binary->segments)
        return false;
    binary->sections[0].name = "";
    binary->section_count = count;
    binary->segments[binary->segment_count++] = pe->headers;
    bool has_code = false, has_stored_code = false;
    for (size_t i = 1; i < count; i++) {
        if (!read_section(pe, i))
            return false;
        has_code |= binary->sections[i].executable;
        has_stored_code |= binary->sections[i].executable && binary->sections[i].stored;
    }
    binary->debug_only = has_code && !has_stored_code;
    return true;
}

/* The build ID is the GUID in the byte order of its text form, as in binutils and GDB. */
static bool read_codeview_record(const struct pe_parser *pe, const uint8_t *entry)
{
    static const uint8_t text_order[GUID_SIZE] = {3, 2, 1,  0,  5,  4,  7,  6,
                                                  8, 9, 10, 11, 12, 13, 14, 15};
    struct object_file *binary = pe->binary;
    uint32_t size = load_le32(entry + 16);
    uint32_t rva = load_le32(entry + 20);
    /* objcopy moves sections, and does not always update PointerToRawData. */
    uint64_t offset = rva ? pe_get_extent(binary, rva).offset : load_le32(entry + 24);
    uint8_t record[CODEVIEW_HEADER_SIZE + 1] = {};
    if (size < CODEVIEW_HEADER_SIZE || !offset)
        return true;
    if (!read_table(pe, "the CodeView record", offset, MIN(size, sizeof record), record))
        return false;
    if (memcmp(record, "RSDS", 4) != 0)
        return true;
    uint8_t id[GUID_SIZE];
    for (size_t i = 0; i < GUID_SIZE; i++)
        id[i] = record[4 + text_order[i]];
    object_file_set_id(binary, ID_GNU, id, sizeof id);
    if (record[CODEVIEW_HEADER_SIZE])
        binary->pe.pdb_path = (struct object_extent){.offset = offset + CODEVIEW_HEADER_SIZE,
                                                     .size = size - CODEVIEW_HEADER_SIZE};
    return true;
}

static bool read_debug_directory(const struct pe_parser *pe)
{
    struct pe_directory directory = pe->directories[DIRECTORY_DEBUG];
    struct object_extent extent = pe_get_extent(pe->binary, directory.rva);
    uint64_t count =
        MIN(MIN(directory.size, extent.size) / DEBUG_ENTRY_SIZE, DEBUG_ENTRY_COUNT_MAX);
    for (uint64_t i = 0; i < count && !pe->binary->id.kind; i++) {
        uint8_t entry[DEBUG_ENTRY_SIZE];
        if (!object_file_read(pe->binary, extent.offset + (i * sizeof entry), sizeof entry,
                              pe->error, entry) ||
            (load_le32(entry + 12) == IMAGE_DEBUG_TYPE_CODEVIEW &&
             !read_codeview_record(pe, entry)))
            return false;
    }
    return true;
}

static bool parse_headers(struct object_file *binary, const struct file_head *head,
                          struct error *error)
{
    struct pe_parser pe = {.binary = binary,
                           .error = error,
                           .position = load_le32(head->bytes + SIGNATURE_POINTER_OFFSET)};
    if (!read_file_header(&pe) || !read_optional_header(&pe) || !read_sections(&pe) ||
        !read_debug_directory(&pe))
        return false;
    if (arch_has_isa_bit(binary->arch))
        binary->dwarf_address_mask = ~UINT64_C(1);
    return binary->id.kind || object_file_read_go_id(binary, ".text", error);
}

static uint32_t get_index_flags(const struct object_file *)
{
    return OBJECT_INDEX_FLAG_PE;
}

const struct object_format pe_format = {
    .kind = FILE_PE,
    .name = "PE",
    .id_name = "build ID",
    .debug_link_name = ".gnu_debuglink",
    .debug_file_name = "debug file",
    .dwarf_section_prefix = ".",
    .index_section_name = ".symdex",
    .detect_kind = detect_kind,
    .parse_headers = parse_headers,
    .get_index_flags = get_index_flags,
    .visit_debug_file_paths = debug_path_search_visit_links,
    .find_symbol_table = pe_find_symbol_table,
    .visit_symbols = pe_visit_symbols,
};
