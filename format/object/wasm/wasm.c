/*
 * The sections of a WebAssembly module. An address is an offset in the contents of the code
 * section, as in its DWARF. Linear memory is another address space, so no other section is loaded.
 */
#include "format/object/debug_file_paths.h"
#include "format/object/identity.h"
#include "format/object/parser.h"
#include "format/object/section_error.h"
#include "format/object/wasm/module.h"
#include "format/object/wasm/symbols.h"

#include <ctype.h>
#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { HEADER_SIZE = 8, MODULE_VERSION = 1, COMPONENT_LAYER = 1 };
enum { LIMITS_HAS_MAXIMUM = 1, LIMITS_IS_64 = 4, LIMITS_HAS_PAGE_SIZE = 8 };
enum { TYPE_NULLABLE_REFERENCE = 0x63, TYPE_REFERENCE = 0x64 };
enum { SECTION_NAME_SIZE = 128, SECTION_COUNT_MAX = 65535 }; /* docs/limits.md */

/* By section ID, in LLVM's spelling. */
static const char section_names[][sizeof "DATACOUNT"] = {
    "",       "TYPE",  "IMPORT", "FUNCTION", "TABLE", "MEMORY",    "GLOBAL",
    "EXPORT", "START", "ELEM",   "CODE",     "DATA",  "DATACOUNT", "TAG"};

static enum file_kind detect_kind(const struct file_head *head)
{
    return memcmp(head->bytes, "\0asm", 4) == 0 ? FILE_WASM : FILE_OTHER;
}

/* Reads the header at `position`. `name` is zeroed, and has SECTION_NAME_SIZE bytes. */
static bool read_section(const struct object_file *binary, uint64_t position, struct error *error,
                         struct object_section *section, char *name)
{
    uint8_t bytes[1 + (2 * WASM_U32_SIZE_MAX) + SECTION_NAME_SIZE];
    size_t size = (size_t)MIN(binary->size - position, sizeof bytes);
    if (!object_file_read(binary, position, size, error, bytes))
        return false;
    struct cursor cursor = cursor_create(bytes, size, false);
    uint8_t id = cursor_read_u8(&cursor);
    uint64_t payload_size = cursor_read_uleb(&cursor);
    const uint8_t *payload = cursor.at;
    uint64_t name_size = id == WASM_SECTION_CUSTOM ? cursor_read_uleb(&cursor) : 0;
    uint64_t prefix_size = (uint64_t)(cursor.at - payload) + name_size;
    struct cursor stored_name = cursor_take(&cursor, MIN(name_size, SECTION_NAME_SIZE - 1));
    if (cursor.failed || id >= sizeof section_names / sizeof *section_names ||
        name_size > payload_size || prefix_size > payload_size)
        return section_error_set(error, binary, "the section header", position,
                                 "ID %u, size %" PRIu64 " or name size %" PRIu64 " is invalid", id,
                                 payload_size, name_size);
    memcpy(name, section_names[id], sizeof *section_names);
    memcpy(name, stored_name.at, cursor_get_remaining(&stored_name));
    *section = (struct object_section){
        .name = name,
        .offset = position + (uint64_t)(payload - bytes) + prefix_size,
        .size = payload_size - prefix_size,
        .info = id,
        .loaded = id == WASM_SECTION_CODE,
        .executable = id == WASM_SECTION_CODE,
        .stored = true,
    };
    return object_file_check_extent(binary, name, section->offset, section->size, error);
}

/* A module has no table of sections, so a first pass counts them. */
static bool count_sections(const struct object_file *binary, struct error *error, size_t *count)
{
    uint32_t seen_ids = 0;
    struct object_section section = {};
    for (uint64_t at = HEADER_SIZE; at < binary->size; at = section.offset + section.size) {
        char name[SECTION_NAME_SIZE] = {};
        if (!read_section(binary, at, error, &section, name))
            return false;
        if (section.info != WASM_SECTION_CUSTOM && seen_ids >> section.info & 1)
            return section_error_set(error, binary, "the section header", at,
                                     "it starts a second %s section", name);
        seen_ids |= 1U << section.info;
        if (++*count > SECTION_COUNT_MAX)
            return error_set(error, ERROR_LIMIT, "%s has more than the limit of %d sections",
                             binary->path, SECTION_COUNT_MAX);
    }
    return true;
}

static bool read_sections(struct object_file *binary, struct error *error)
{
    size_t count = 0;
    if (!count_sections(binary, error, &count))
        return false;
    binary->sections = object_file_allocate(binary, count + 2, sizeof *binary->sections, error);
    binary->section_names = object_file_allocate(binary, count, SECTION_NAME_SIZE, error);
    binary->segments = object_file_allocate(binary, 1, sizeof *binary->segments, error);
    if (!binary->sections || !binary->section_names || !binary->segments)
        return false;
    binary->sections[binary->section_count++].name = "";
    uint64_t position = HEADER_SIZE;
    for (size_t i = 0; i < count; i++) {
        struct object_section *section = &binary->sections[i + 1];
        if (!read_section(binary, position, error, section,
                          binary->section_names + (i * SECTION_NAME_SIZE)))
            return false;
        binary->section_count++;
        position = section->offset + section->size;
    }
    const struct object_section *code = wasm_find_section(binary, WASM_SECTION_CODE, nullptr);
    if (code)
        binary->segments[binary->segment_count++] =
            (struct object_segment){0, code->size, code->offset, code->size, PF_R | PF_X};
    binary->debug_only = !code && object_file_find_section(binary, ".debug_info");
    if (binary->debug_only)
        binary->sections[binary->section_count++] = (struct object_section){
            .name = "", .size = OBJECT_SECTION_SIZE_UNKNOWN, .loaded = true, .executable = true};
    return true;
}

/* ---- Imports and memories ---- */

/* Returns LIMITS_* bits. */
static uint64_t read_limits(struct cursor *cursor)
{
    uint64_t flags = cursor_read_uleb(cursor);
    cursor_read_uleb(cursor);
    if (flags & LIMITS_HAS_MAXIMUM)
        cursor_read_uleb(cursor);
    if (flags & LIMITS_HAS_PAGE_SIZE)
        cursor_read_uleb(cursor);
    return flags;
}

static void skip_value_type(struct cursor *cursor)
{
    uint8_t type = cursor_read_u8(cursor);
    if (type == TYPE_NULLABLE_REFERENCE || type == TYPE_REFERENCE)
        cursor_read_sleb(cursor);
}

static bool read_memory(void *context, struct cursor *cursor)
{
    struct object_file *binary = context;
    binary->is_64 |= (read_limits(cursor) & LIMITS_IS_64) != 0;
    return true;
}

static bool read_import(void *context, struct cursor *cursor)
{
    struct object_file *binary = context;
    wasm_take_vector(cursor); /* the module's name */
    wasm_take_vector(cursor); /* the import's name */
    switch (cursor_read_u8(cursor)) {
    case WASM_EXTERNAL_FUNCTION:
        cursor_read_uleb(cursor);
        binary->wasm.imported_function_count++;
        return true;
    case WASM_EXTERNAL_TABLE:
        skip_value_type(cursor);
        read_limits(cursor);
        return true;
    case WASM_EXTERNAL_MEMORY:
        return read_memory(binary, cursor);
    case WASM_EXTERNAL_GLOBAL:
        skip_value_type(cursor);
        return cursor_skip(cursor, 1); /* mutability */
    case WASM_EXTERNAL_TAG:
        cursor_skip(cursor, 1); /* attribute */
        cursor_read_uleb(cursor);
        return true;
    default:
        return cursor_fail(cursor);
    }
}

static bool read_section_entries(struct object_file *binary, uint32_t id,
                                 wasm_entry_reader *read_entry, struct error *error)
{
    const struct object_section *section = wasm_find_section(binary, id, nullptr);
    struct wasm_contents contents = {};
    bool ok = !section || (wasm_load_section(binary, section, error, &contents) &&
                           wasm_read_entries(&contents, contents.cursor, read_entry, binary));
    free(contents.bytes);
    return ok;
}

/* ---- The build ID and the debug link ---- */

/* Reads a custom section that holds one vector of bytes into `buffer`. `value` is empty if there is
 * no such section, or if it is larger than the buffer. */
static bool read_custom_value(const struct object_file *binary, const char *name, void *buffer,
                              size_t capacity, struct error *error, struct cursor *value)
{
    const struct object_section *section = wasm_find_section(binary, WASM_SECTION_CUSTOM, name);
    *value = cursor_create(nullptr, 0, false);
    if (!section || section->size > capacity)
        return true;
    if (!object_file_read(binary, section->offset, (size_t)section->size, error, buffer))
        return false;
    struct cursor cursor = cursor_create(buffer, (size_t)section->size, false);
    *value = wasm_take_vector(&cursor);
    return !value->failed ||
           section_error_set(error, binary, name, 0,
                             "its value exceeds the section's size (%" PRIu64 ")", section->size);
}

static bool read_id(struct object_file *binary, struct error *error)
{
    uint8_t buffer[WASM_U32_SIZE_MAX + BINARY_ID_MAX];
    struct cursor id;
    if (!read_custom_value(binary, "build_id", buffer, sizeof buffer, error, &id))
        return false;
    object_file_set_id(binary, ID_GNU, id.at, cursor_get_remaining(&id));
    return true;
}

/* Decodes the path of a URL, which ends before a query or a fragment. */
static void decode_url_path(const char *url, char *path)
{
    for (; *url && *url != '?' && *url != '#'; url++) {
        bool is_escape = *url == '%' && isxdigit((uint8_t)url[1]) && isxdigit((uint8_t)url[2]);
        *path++ = is_escape ? (char)strtoul((char[]){url[1], url[2], '\0'}, nullptr, 16) : *url;
        url += is_escape ? 2 : 0;
    }
    *path = '\0';
}

/* `external_debug_info` holds a URL. Nothing is fetched: of a remote one, the file name is used. */
static bool read_debug_link(const struct object_file *binary, struct debug_link *link)
{
    char buffer[sizeof link->name] = {};
    struct cursor value;
    if (!read_custom_value(binary, "external_debug_info", buffer, sizeof buffer - 1,
                           &(struct error){}, &value) ||
        !cursor_get_remaining(&value))
        return false;
    buffer[(const char *)value.end - buffer] = '\0';
    const char *url = (const char *)value.at;
    bool is_file_url = strncmp(url, "file:///", strlen("file:///")) == 0;
    decode_url_path(url + (is_file_url ? strlen("file://") : 0), link->name);
    if (strstr(link->name, "://")) {
        const char *name = strrchr(link->name, '/') + 1;
        memmove(link->name, name, strlen(name) + 1);
    }
    link->crc = 0;
    link->has_crc = false;
    return link->name[0] != '\0';
}

static bool visit_debug_file_paths(struct debug_path_search *search, const char *path)
{
    struct debug_link link;
    if (read_debug_link(search->binary, &link)) {
        const char *name = link.name + path_get_directory_size(link.name);
        if ((link.name[0] == '/' && search->visit(search->context, link.name)) ||
            (name != link.name && path_visit(search->visit, search->context, "%.*s%s",
                                             path_get_directory_size(path), path, name)) ||
            path_visit(debug_path_search_visit_suffix, search, "/%s", name))
            return true;
    }
    return debug_path_search_visit_links(search, path);
}

static bool parse_headers(struct object_file *binary, const struct file_head *head,
                          struct error *error)
{
    uint32_t version = load_le32(head->bytes + 4);
    if (!object_file_check_extent(binary, "the header", 0, HEADER_SIZE, error))
        return false;
    if (version >> 16 == COMPONENT_LAYER)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is a WebAssembly component; use the core module that it contains",
                         binary->path);
    if (version != MODULE_VERSION)
        return error_set(error, ERROR_UNSUPPORTED, "%s has WebAssembly version %" PRIu32 ", not 1",
                         binary->path, version);
    if (!read_sections(binary, error) ||
        !read_section_entries(binary, WASM_SECTION_IMPORT, read_import, error) ||
        !read_section_entries(binary, WASM_SECTION_MEMORY, read_memory, error))
        return false;
    /* `wasm-ld --emit-relocs` leaves a linking section in a module that has a memory of its own. */
    bool is_object = wasm_find_section(binary, WASM_SECTION_CUSTOM, "linking") &&
                     !wasm_find_section(binary, WASM_SECTION_MEMORY, nullptr);
    binary->type = is_object ? BINARY_RELOCATABLE : BINARY_FIXED;
    memcpy(binary->arch, binary->is_64 ? "wasm64" : "wasm32", sizeof "wasm32");
    return read_id(binary, error);
}

static uint32_t get_index_flags(const struct object_file *)
{
    return OBJECT_INDEX_FLAG_WASM;
}

const struct object_format wasm_format = {
    .kind = FILE_WASM,
    .name = "WebAssembly",
    .id_name = "build ID",
    .debug_link_name = "external_debug_info",
    .debug_file_name = "debug file",
    .dwarf_section_prefix = ".",
    .index_section_name = ".symdex",
    .has_symbol_sizes = true,
    .has_data_address_space = true,
    .detect_kind = detect_kind,
    .parse_headers = parse_headers,
    .get_index_flags = get_index_flags,
    .read_debug_link = read_debug_link,
    .visit_debug_file_paths = visit_debug_file_paths,
    .find_symbol_table = wasm_find_symbol_table,
    .visit_symbols = wasm_visit_symbols,
};
