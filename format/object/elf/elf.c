/* ELF's file header, section and program headers, and notes. */
#include "format/object/arch.h"
#include "format/object/debug_file_paths.h"
#include "format/object/elf/fields.h"
#include "format/object/elf/symbols.h"
#include "format/object/identity.h"
#include "format/object/parser.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NOTE_HEADER_SIZE = 12,
    NOTES_SIZE_MAX = 4096, /* an ID comes first or nearly so; probes can fill megabytes */
    NOTE_AREAS_MAX = 64,
    NOTE_GO_BUILD_ID = 4,
    /* A bare address in a relocatable file means `.text`, so one past its end must find nothing.
     * The other sections lie far above it, yet within reach of 32-bit relocations. */
    OTHER_SECTIONS_START = 0x10000000,
    OTHER_SECTIONS_START_AVR = 0x4000, /* its DWARF has 16-bit addresses */
    SECTION_ALIGNMENT = 16,
};

struct header_table {
    uint64_t offset, count, stride;
    uint8_t *records;
};

struct elf_parser {
    struct object_file *binary;
    struct error *error;
    struct header_table sections, segments;
    uint64_t shstrndx;
    unsigned note_areas;
};

static enum file_kind detect_kind(const struct file_head *head)
{
    if (memcmp(head->bytes, ELFMAG, SELFMAG) != 0)
        return FILE_OTHER;
    bool big_endian = head->bytes[EI_DATA] == ELFDATA2MSB;
    uint64_t type = load_uint(head->bytes + offsetof(Elf64_Ehdr, e_type), 2, big_endian);
    return type == ET_CORE ? FILE_CORE : FILE_ELF;
}

static const uint8_t *get_record(const struct header_table *table, size_t index)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): only an empty table has no records
    return table->records + (index * table->stride);
}

static bool load_table(struct elf_parser *elf, const char *description, size_t record_size,
                       struct header_table *table)
{
    if (table->count == 0)
        return true;
    if (table->stride < record_size || table->count > UINT32_MAX)
        return error_set(
            elf->error, ERROR_MALFORMED,
            "%s: %s at offset 0x%" PRIx64 " claims %" PRIu64 " entries of %" PRIu64 " bytes",
            elf->binary->path, description, table->offset, table->count, table->stride);
    uint64_t size = table->count * table->stride;
    if (!object_file_check_extent(elf->binary, description, table->offset, size, elf->error))
        return false;
    table->records = object_file_load(elf->binary, table->offset, size, elf->error);
    return table->records != nullptr;
}

/* Values too large for the file header's 16 bits are in the first section header. */
static bool read_extended_counts(struct elf_parser *elf)
{
    const struct object_file *binary = elf->binary;
    if (elf->sections.offset == 0) {
        elf->sections.count = 0;
        return true;
    }
    if (elf->sections.count && elf->shstrndx != SHN_XINDEX && elf->segments.count != PN_XNUM)
        return true;
    uint8_t first[sizeof(Elf64_Shdr)];
    if (!object_file_read(binary, elf->sections.offset, SIZE_OF(binary, Shdr), elf->error, first))
        return false;
    if (elf->sections.count == 0)
        elf->sections.count = FIELD(binary, Shdr, first, sh_size);
    if (elf->shstrndx == SHN_XINDEX)
        elf->shstrndx = FIELD(binary, Shdr, first, sh_link);
    if (elf->segments.count == PN_XNUM)
        elf->segments.count = FIELD(binary, Shdr, first, sh_info);
    return true;
}

static bool read_header(struct elf_parser *elf, const uint8_t *header)
{
    struct object_file *binary = elf->binary;
    binary->is_64 = header[EI_CLASS] == ELFCLASS64;
    binary->big_endian = header[EI_DATA] == ELFDATA2MSB;
    if (!object_file_check_extent(binary, "the ELF header", 0, SIZE_OF(binary, Ehdr), elf->error))
        return false;
    if ((!binary->is_64 && header[EI_CLASS] != ELFCLASS32) ||
        (!binary->big_endian && header[EI_DATA] != ELFDATA2LSB))
        return error_set(elf->error, ERROR_MALFORMED,
                         "%s: the ELF header has an unknown class or byte order", binary->path);

    uint64_t type = FIELD(binary, Ehdr, header, e_type);
    binary->type = type == ET_EXEC ? BINARY_FIXED : BINARY_MOVABLE;
    if (type == ET_REL)
        binary->type = BINARY_RELOCATABLE;
    binary->machine = (uint32_t)FIELD(binary, Ehdr, header, e_machine);
    binary->machine_flags = (uint32_t)FIELD(binary, Ehdr, header, e_flags);
    arch_get_elf_name(binary->machine, binary->is_64, binary->big_endian, binary->arch);
    if (binary->machine == EM_ARM)
        binary->dwarf_address_mask = ~UINT64_C(1);

    elf->segments.offset = FIELD(binary, Ehdr, header, e_phoff);
    elf->segments.count = FIELD(binary, Ehdr, header, e_phnum);
    elf->segments.stride = FIELD(binary, Ehdr, header, e_phentsize);
    elf->sections.offset = FIELD(binary, Ehdr, header, e_shoff);
    elf->sections.count = FIELD(binary, Ehdr, header, e_shnum);
    elf->sections.stride = FIELD(binary, Ehdr, header, e_shentsize);
    elf->shstrndx = FIELD(binary, Ehdr, header, e_shstrndx);
    return read_extended_counts(elf);
}

/* ---- Sections ---- */

static uint64_t get_section_flags(const struct elf_parser *elf, size_t index)
{
    return FIELD(elf->binary, Shdr, get_record(&elf->sections, index), sh_flags);
}

static bool load_section_names(struct elf_parser *elf, uint64_t *size)
{
    struct object_file *binary = elf->binary;
    *size = 0;
    if (!elf->sections.records || elf->shstrndx == SHN_UNDEF)
        return true;
    if (elf->shstrndx >= elf->sections.count)
        return error_set(elf->error, ERROR_MALFORMED,
                         "%s: the section names are in section %" PRIu64 ", which does not exist",
                         binary->path, elf->shstrndx);
    const uint8_t *record = get_record(&elf->sections, (size_t)elf->shstrndx);
    uint64_t offset = FIELD(binary, Shdr, record, sh_offset);
    *size = FIELD(binary, Shdr, record, sh_size);
    if (object_file_check_extent(binary, ".shstrtab", offset, *size, elf->error))
        binary->section_names = object_file_load(binary, offset, *size, elf->error);
    return binary->section_names != nullptr;
}

static struct object_section read_section(const struct elf_parser *elf, size_t index,
                                          uint64_t names_size)
{
    const struct object_file *binary = elf->binary;
    const uint8_t *record = get_record(&elf->sections, index);
    uint64_t name = FIELD(binary, Shdr, record, sh_name);
    uint64_t flags = get_section_flags(elf, index);
    struct object_section section = {
        .name = name < names_size ? binary->section_names + name : "",
        .address = FIELD(binary, Shdr, record, sh_addr),
        .offset = FIELD(binary, Shdr, record, sh_offset),
        .size = FIELD(binary, Shdr, record, sh_size),
        .type = (uint32_t)FIELD(binary, Shdr, record, sh_type),
        .link = (uint32_t)FIELD(binary, Shdr, record, sh_link),
        .info = (uint32_t)FIELD(binary, Shdr, record, sh_info),
        .executable = flags & SHF_EXECINSTR,
        .compressed = flags & SHF_COMPRESSED,
        .grouped = flags & SHF_GROUP,
    };
    section.stored = section.type != SHT_NOBITS && section.type != SHT_NULL;
    /* `.tbss` shares its addresses with whatever follows. In a debug file, where `.tdata` has no
     * bytes either, only their names tell the two apart. */
    bool is_tbss = (flags & SHF_TLS) && !section.stored && strncmp(section.name, ".tdata", 6) != 0;
    section.loaded = (flags & SHF_ALLOC) && !is_tbss;
    return section;
}

static bool read_sections(struct elf_parser *elf)
{
    struct object_file *binary = elf->binary;
    uint64_t names_size;
    if (!load_table(elf, "the section table", SIZE_OF(binary, Shdr), &elf->sections) ||
        !load_section_names(elf, &names_size))
        return false;
    size_t count = elf->sections.count ? (size_t)elf->sections.count : 1;
    binary->sections = object_file_allocate(binary, count, sizeof *binary->sections, elf->error);
    if (!binary->sections)
        return false;
    binary->section_count = count;
    binary->sections[0].name = "";
    for (size_t i = 1; i < count; i++) {
        struct object_section *section = &binary->sections[i];
        *section = read_section(elf, i, names_size);
        if (section->stored && section->size &&
            !object_file_check_extent(binary, section->name, section->offset, section->size,
                                      elf->error))
            return false;
    }
    return true;
}

/* Only in a debug file do code and constants occupy memory but have no bytes. */
static bool is_debug_only(const struct elf_parser *elf)
{
    bool has_nobits_code = false;
    for (size_t i = 1; i < elf->binary->section_count; i++) {
        const struct object_section *section = &elf->binary->sections[i];
        if (!section->loaded || section->size == 0)
            continue;
        if (section->stored && section->executable)
            return false;
        has_nobits_code |=
            !section->stored && (section->executable || !(get_section_flags(elf, i) & SHF_WRITE));
    }
    return has_nobits_code;
}

static const struct object_section *find_main_code_section(const struct object_file *binary)
{
    const struct object_section *first = nullptr;
    for (size_t i = 1; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (!section->loaded || !section->executable || section->size == 0)
            continue;
        if (strcmp(section->name, ".text") == 0)
            return section;
        if (!first)
            first = section;
    }
    return first;
}

/* The layout depends only on the order and sizes of the sections that occupy memory, which
 * stripping keeps. A gap follows each, so that no range of one touches the next. */
static bool assign_section_addresses(struct elf_parser *elf)
{
    struct object_file *binary = elf->binary;
    const struct object_section *text = find_main_code_section(binary);
    uint64_t limit = binary->is_64 ? (uint64_t)1 << 48 : UINT32_MAX;
    uint64_t start = binary->machine == EM_AVR ? OTHER_SECTIONS_START_AVR : OTHER_SECTIONS_START;
    uint64_t end = text && text->size >= start ? text->size : start - 1;
    for (size_t i = 1; i < binary->section_count; i++) {
        struct object_section *section = &binary->sections[i];
        section->address = 0;
        if (!section->loaded)
            continue;
        if (section != text) {
            section->address = section->size ? (end | (SECTION_ALIGNMENT - 1)) + 1 : end;
            end = section->address + section->size;
        }
        if (section->size > limit || end > limit)
            return error_set(elf->error, ERROR_MALFORMED,
                             "%s: %s does not fit in the address space", binary->path,
                             section->name);
    }
    return true;
}

/* ---- Segments ---- */

static bool read_segments(struct elf_parser *elf)
{
    struct object_file *binary = elf->binary;
    if (!load_table(elf, "the program header table", SIZE_OF(binary, Phdr), &elf->segments))
        return false;
    binary->segments = object_file_allocate(binary, (size_t)elf->segments.count,
                                            sizeof *binary->segments, elf->error);
    if (!binary->segments)
        return false;
    for (size_t i = 0; i < elf->segments.count; i++) {
        const uint8_t *record = get_record(&elf->segments, i);
        if (FIELD(binary, Phdr, record, p_type) == PT_DYNAMIC && binary->section_count == 1)
            binary->dynamic_segment =
                (struct object_extent){.offset = FIELD(binary, Phdr, record, p_offset),
                                       .size = FIELD(binary, Phdr, record, p_filesz)};
        if (FIELD(binary, Phdr, record, p_type) != PT_LOAD)
            continue;
        binary->segments[binary->segment_count++] = (struct object_segment){
            .address = FIELD(binary, Phdr, record, p_vaddr),
            .size = FIELD(binary, Phdr, record, p_memsz),
            .file_offset = FIELD(binary, Phdr, record, p_offset),
            .file_size = FIELD(binary, Phdr, record, p_filesz),
            .permissions = (uint32_t)FIELD(binary, Phdr, record, p_flags) & (PF_R | PF_W | PF_X),
        };
    }
    return true;
}

/* Without section headers, a symbol's segment says whether it is code, and where it must end. */
static bool create_segment_sections(struct elf_parser *elf)
{
    struct object_file *binary = elf->binary;
    if (binary->dynamic_segment.size == 0)
        return true;
    binary->segment_sections = object_file_allocate(binary, binary->segment_count,
                                                    sizeof *binary->segment_sections, elf->error);
    for (size_t i = 0; binary->segment_sections && i < binary->segment_count; i++) {
        const struct object_segment *segment = &binary->segments[i];
        binary->segment_sections[i] =
            (struct object_section){.name = "",
                                    .address = segment->address,
                                    .size = segment->size,
                                    .loaded = true,
                                    .executable = segment->permissions & PF_X};
    }
    return binary->segment_sections != nullptr;
}

/* ---- Build IDs ---- */

static void scan_notes(struct object_file *binary, const uint8_t *notes, size_t size,
                       uint64_t alignment)
{
    uint64_t alignment_mask = alignment == 8 ? 7 : 3;
    for (uint64_t at = 0; at + NOTE_HEADER_SIZE <= size && binary->id.kind != ID_GNU;) {
        uint64_t name_size = load_uint(notes + at, 4, binary->big_endian);
        uint64_t value_size = load_uint(notes + at + 4, 4, binary->big_endian);
        uint64_t type = load_uint(notes + at + 8, 4, binary->big_endian);
        const uint8_t *name = notes + at + NOTE_HEADER_SIZE;
        uint64_t value = (at + NOTE_HEADER_SIZE + name_size + alignment_mask) & ~alignment_mask;
        if (value + value_size > size)
            return;
        if (type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0)
            object_file_set_id(binary, ID_GNU, notes + value, (size_t)value_size);
        if (type == NOTE_GO_BUILD_ID && name_size >= 3 && memcmp(name, "Go", 3) == 0)
            object_file_set_id(binary, ID_GO, notes + value, (size_t)value_size);
        at = (value + value_size + alignment_mask) & ~alignment_mask;
    }
}

static bool read_notes(struct elf_parser *elf, uint64_t offset, uint64_t size, uint64_t alignment)
{
    if (elf->binary->id.kind == ID_GNU || ++elf->note_areas > NOTE_AREAS_MAX)
        return true;
    uint8_t notes[NOTES_SIZE_MAX];
    size_t read_size = size < sizeof notes ? (size_t)size : sizeof notes;
    if (read_size && !object_file_read(elf->binary, offset, read_size, elf->error, notes))
        return false;
    scan_notes(elf->binary, notes, read_size, alignment);
    return true;
}

/* A debug file's segments have wrong offsets, so they serve only where there are no sections. */
static bool read_id(struct elf_parser *elf)
{
    const struct object_file *binary = elf->binary;
    for (size_t i = 1; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (section->type == SHT_NOTE &&
            !read_notes(elf, section->offset, section->size,
                        FIELD(binary, Shdr, get_record(&elf->sections, i), sh_addralign)))
            return false;
    }
    for (size_t i = 0; binary->section_count == 1 && i < elf->segments.count; i++) {
        const uint8_t *record = get_record(&elf->segments, i);
        if (FIELD(binary, Phdr, record, p_type) == PT_NOTE &&
            !read_notes(elf, FIELD(binary, Phdr, record, p_offset),
                        FIELD(binary, Phdr, record, p_filesz),
                        FIELD(binary, Phdr, record, p_align)))
            return false;
    }
    return true;
}

static bool parse_headers(struct object_file *binary, const struct file_head *head,
                          struct error *error)
{
    struct elf_parser elf = {.binary = binary, .error = error};
    bool ok = read_header(&elf, head->bytes) && read_sections(&elf) && read_segments(&elf) &&
              create_segment_sections(&elf) && read_id(&elf) &&
              (binary->type != BINARY_RELOCATABLE || assign_section_addresses(&elf));
    binary->debug_only = ok && is_debug_only(&elf);
    free(elf.sections.records);
    free(elf.segments.records);
    return ok;
}

/* ---- Indexes ---- */

static uint32_t get_index_flags(const struct object_file *binary)
{
    return binary->machine == EM_AARCH64 ? OBJECT_INDEX_FLAG_TAGGED : 0;
}

const struct object_format elf_format = {
    .kind = FILE_ELF,
    .name = "ELF",
    .id_name = "build ID",
    .debug_link_name = ".gnu_debuglink",
    .debug_file_name = "debug file",
    .dwarf_section_prefix = ".",
    .index_section_name = ".symdex",
    .has_symbol_sizes = true,
    .detect_kind = detect_kind,
    .parse_headers = parse_headers,
    .get_index_flags = get_index_flags,
    .visit_debug_file_paths = debug_path_search_visit_links,
    .find_symbol_table = elf_find_symbol_table,
    .visit_symbols = elf_visit_symbols,
    .trim_symbol_name = elf_trim_symbol_name,
};
