/* The header and load commands of one Mach-O slice, as Apple's <mach-o/loader.h> lays them out. */
#include "format/object/arch.h"
#include "format/object/debug_file_paths.h"
#include "format/object/identity.h"
#include "format/object/macho/symbols.h"
#include "format/object/macho/universal.h"
#include "format/object/parser.h"
#include "format/support/cursor.h"

#include <elf.h>
#include <stdlib.h>

static constexpr uint32_t MH_MAGIC = 0xfeedface;
static constexpr uint32_t MH_MAGIC_64 = 0xfeedfacf;
static constexpr uint32_t S_ATTR_INSTRUCTIONS = 0x80000400; /* pure, or some */

enum { MH_OBJECT = 1, MH_EXECUTE = 2, MH_CORE = 4, MH_DSYM = 10, MH_PIE = 0x200000 };
enum { LC_SEGMENT = 1, LC_SYMTAB = 2, LC_SEGMENT_64 = 0x19, LC_UUID = 0x1b };
enum { S_ZEROFILL = 1, S_GB_ZEROFILL = 12, S_THREAD_LOCAL_ZEROFILL = 18, S_ATTR_DEBUG = 0x2000000 };
enum { VM_PROT_READ = 1, VM_PROT_WRITE = 2, VM_PROT_EXECUTE = 4 };
enum { NAME_SIZE = 16, UUID_SIZE = 16, SEGMENT_SIZE_MIN = 56, SECTION_SIZE_MIN = 68 };

static uint32_t read_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_read_uint(cursor, 4);
}

static uint64_t read_word(const struct object_file *binary, struct cursor *cursor)
{
    return cursor_read_uint(cursor, binary->is_64 ? 8 : 4);
}

static bool has_name(const uint8_t *field, const char *name)
{
    return strncmp((const char *)field, name, NAME_SIZE) == 0;
}

static bool has_magic(const struct file_head *head, bool big_endian)
{
    uint64_t magic = load_uint(head->bytes, 4, big_endian);
    return magic == MH_MAGIC || magic == MH_MAGIC_64;
}

static enum file_kind detect_kind(const struct file_head *head)
{
    bool big_endian = has_magic(head, true);
    if (big_endian || has_magic(head, false))
        return load_uint(head->bytes + 12, 4, big_endian) == MH_CORE ? FILE_CORE : FILE_MACHO;
    return universal_has_magic(head) ? FILE_MACHO : FILE_OTHER;
}

static void read_section(struct object_file *binary, const struct object_segment *segment,
                         struct cursor *cursor)
{
    const uint8_t *name = cursor_take(cursor, NAME_SIZE).at;
    const uint8_t *segment_name = cursor_take(cursor, NAME_SIZE).at;
    struct object_section section = {};
    section.address = read_word(binary, cursor);
    section.size = read_word(binary, cursor);
    section.offset = read_u32(cursor);
    cursor_skip(cursor, 12); /* alignment and relocations */
    uint32_t flags = read_u32(cursor);
    cursor_skip(cursor, binary->is_64 ? 12 : 8);
    if (cursor->failed)
        return;

    /* The field keeps only the low 32 bits of an offset in a large dSYM. */
    uint64_t offset_in_segment = section.address - segment->address;
    uint64_t full_offset = segment->file_offset + offset_in_segment;
    if (offset_in_segment < segment->file_size && (uint32_t)full_offset == section.offset)
        section.offset = full_offset;
    uint32_t type = flags & 0xff;
    bool is_zerofill =
        type == S_ZEROFILL || type == S_GB_ZEROFILL || type == S_THREAD_LOCAL_ZEROFILL;
    section.stored = !is_zerofill && section.offset != 0;
    section.loaded = !(flags & S_ATTR_DEBUG) && !has_name(segment_name, "__DWARF");
    section.executable = flags & S_ATTR_INSTRUCTIONS;
    section.name =
        memcpy(binary->section_names + (binary->section_count * (NAME_SIZE + 1)), name, NAME_SIZE);
    binary->sections[binary->section_count++] = section;
}

static void read_segment(struct object_file *binary, struct cursor *cursor)
{
    const uint8_t *name = cursor_take(cursor, NAME_SIZE).at;
    struct object_segment segment = {};
    segment.address = read_word(binary, cursor);
    segment.size = read_word(binary, cursor);
    segment.file_offset = read_word(binary, cursor);
    segment.file_size = read_word(binary, cursor);
    read_u32(cursor); /* maxprot */
    uint32_t protection = read_u32(cursor);
    uint32_t section_count = read_u32(cursor);
    read_u32(cursor); /* flags */
    segment.permissions = (protection & VM_PROT_READ ? PF_R : 0U) |
                          (protection & VM_PROT_WRITE ? PF_W : 0U) |
                          (protection & VM_PROT_EXECUTE ? PF_X : 0U);
    if (!cursor->failed && !has_name(name, "__PAGEZERO") && !has_name(name, "__DWARF") &&
        binary->type != BINARY_RELOCATABLE)
        binary->segments[binary->segment_count++] = segment;
    for (uint32_t i = 0; i < section_count && !cursor->failed; i++)
        read_section(binary, &segment, cursor);
}

static void read_command(struct object_file *binary, uint32_t type, struct cursor *cursor)
{
    if (type == (binary->is_64 ? LC_SEGMENT_64 : LC_SEGMENT)) {
        read_segment(binary, cursor);
    } else if (type == LC_UUID) {
        struct cursor uuid = cursor_take(cursor, UUID_SIZE);
        if (!uuid.failed)
            object_file_set_id(binary, ID_UUID, uuid.at, UUID_SIZE);
    } else if (type == LC_SYMTAB) {
        binary->symbol_entries.offset = read_u32(cursor);
        binary->symbol_entries.size =
            (uint64_t)read_u32(cursor) * (binary->is_64 ? NLIST_SIZE_64 : NLIST_SIZE_32);
        binary->symbol_names.offset = read_u32(cursor);
        binary->symbol_names.size = read_u32(cursor);
    }
}

/* The size of the commands bounds how many sections and segments they can describe. */
static bool allocate_tables(struct object_file *binary, size_t commands_size, struct error *error)
{
    size_t sections = 1 + (commands_size / SECTION_SIZE_MIN);
    binary->sections = object_file_allocate(binary, sections, sizeof *binary->sections, error);
    binary->section_names = object_file_allocate(binary, sections, NAME_SIZE + 1, error);
    binary->segments = object_file_allocate(binary, commands_size / SEGMENT_SIZE_MIN,
                                            sizeof *binary->segments, error);
    if (!binary->sections || !binary->section_names || !binary->segments)
        return false;
    binary->sections[binary->section_count++].name = "";
    return true;
}

static bool read_commands(struct object_file *binary, struct cursor commands, uint32_t count,
                          struct error *error)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t type = read_u32(&commands);
        uint32_t size = read_u32(&commands) - 8;
        struct cursor body = cursor_take(&commands, size);
        if (!commands.failed)
            read_command(binary, type, &body);
        if (commands.failed || body.failed)
            return error_set(error, ERROR_MALFORMED, "%s: load command %u has a wrong size",
                             binary->path, i);
    }
    for (size_t i = 1; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (section->stored &&
            !object_file_check_extent(binary, section->name, section->offset, section->size, error))
            return false;
    }
    return true;
}

static bool parse_headers(struct object_file *binary, const struct file_head *head,
                          struct error *error)
{
    struct cursor header = cursor_create(head->bytes, sizeof head->bytes, has_magic(head, true));
    binary->big_endian = header.big_endian;
    binary->is_64 = read_u32(&header) == MH_MAGIC_64;
    binary->machine = read_u32(&header);
    arch_get_macho_name(binary->machine, read_u32(&header), binary->arch);
    uint32_t file_type = read_u32(&header);
    uint32_t count = read_u32(&header);
    uint32_t size = read_u32(&header);
    uint32_t flags = read_u32(&header);
    binary->debug_only = file_type == MH_DSYM;
    binary->type = file_type == MH_EXECUTE && !(flags & MH_PIE) ? BINARY_FIXED : BINARY_MOVABLE;
    if (file_type == MH_OBJECT)
        binary->type = BINARY_RELOCATABLE;

    uint64_t offset = binary->is_64 ? 32 : 28;
    if (!object_file_check_extent(binary, "the table of load commands", offset, size, error))
        return false;
    uint8_t *commands = object_file_load(binary, offset, size, error);
    struct cursor cursor = cursor_create(commands, size, binary->big_endian);
    bool ok = commands && allocate_tables(binary, size, error) &&
              read_commands(binary, cursor, count, error) &&
              (binary->id.kind || object_file_read_go_id(binary, "__text", error));
    free(commands);
    return ok;
}

static bool has_bundle_suffix(const char *path, size_t size)
{
    static const char *const suffixes[] = {".app", ".framework", ".bundle", ".appex",
                                           ".xpc", ".kext",      ".plugin"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        size_t suffix = strlen(suffixes[i]);
        if (size > suffix && memcmp(path + size - suffix, suffixes[i], suffix) == 0)
            return true;
    }
    return false;
}

/* Xcode names a dSYM after the binary or after the bundle around it: A.app/A has A.app.dSYM. */
static bool visit_debug_file_paths(struct debug_path_search *search, const char *path)
{
    size_t path_size = strlen(path);
    for (size_t end = path_size; end > 0; end--) {
        if (end != path_size && (path[end] != '/' || !has_bundle_suffix(path, end)))
            continue;
        const char *slash = memrchr(path, '/', end);
        const char *name = slash ? slash + 1 : path;
        if (path_visit(search->visit, search->context, "%.*s.dSYM", (int)end, path) ||
            path_visit(debug_path_search_visit_suffix, search, "/%.*s.dSYM",
                       (int)(path + end - name), name))
            return true;
    }
    return false;
}

static uint32_t get_index_flags(const struct object_file *)
{
    return OBJECT_INDEX_FLAG_MACHO;
}

const struct object_format macho_format = {
    .kind = FILE_MACHO,
    .name = "Mach-O",
    .id_name = "UUID",
    .debug_file_name = "dSYM",
    .dwarf_section_prefix = "__",
    .section_name_size_max = NAME_SIZE,
    .index_section_name = "__symdex",
    .has_debug_maps = true,
    .has_arch_slices = true,
    .detect_kind = detect_kind,
    .parse_headers = parse_headers,
    .get_index_flags = get_index_flags,
    .visit_debug_file_paths = visit_debug_file_paths,
    .find_symbol_table = macho_find_symbol_table,
    .visit_symbols = macho_visit_symbols,
    .trim_symbol_name = macho_trim_symbol_name,
};
