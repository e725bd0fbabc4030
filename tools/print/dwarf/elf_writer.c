#include "tools/print/dwarf/elf_writer.h"

#include "format/object/arch.h"
#include "format/support/interval_map.h"

#include <errno.h>
#include <unistd.h>

enum { NOTE_ALIGNMENT = 4, NOTE_TYPE_GO_BUILD_ID = 4 };

static void write_bytes(struct elf_writer *elf, const void *bytes, size_t size)
{
    enum { BUFFERED_SIZE_MAX = 32 << 10 };
    if (size > BUFFERED_SIZE_MAX)
        output_write_unbuffered(&elf->output, bytes, size);
    else if (size)
        output_write_bytes(&elf->output, bytes, size);
    elf->size += size;
}

static void pad_to_offset(struct elf_writer *elf, uint64_t offset)
{
    while (elf->size < offset)
        write_bytes(elf, "", 1);
}

static void align_file(struct elf_writer *elf, uint64_t alignment)
{
    pad_to_offset(elf, (elf->size + alignment - 1) / alignment * alignment);
}

void elf_begin_section(struct elf_writer *elf, const char *name, Elf64_Shdr header)
{
    header.sh_addralign = MAX(header.sh_addralign, 1);
    align_file(elf, header.sh_addralign);
    header.sh_offset = elf->size;
    header.sh_name = (uint32_t)elf->section_names.count;
    bytes_append_string(&elf->section_names, name);
    VECTOR_PUSH(&elf->sections, header);
}

void elf_append_bytes(struct elf_writer *elf, const void *bytes, size_t size)
{
    write_bytes(elf, bytes, size);
    VECTOR_LAST(&elf->sections).sh_size += size;
}

/* Returns the name of the note's section, or nullptr if the binary has no ID. */
static const char *encode_id_note(const struct elf_writer *elf, byte_vector *note)
{
    const symdex_info *info = elf->info;
    bool is_gnu = info->id_kind == SYMDEX_ID_GNU;
    if (!is_gnu && info->id_kind != SYMDEX_ID_GO)
        return nullptr;
    target_append_uint(elf->target, note, 4, 4);
    target_append_uint(elf->target, note, info->id_size, 4);
    target_append_uint(elf->target, note, is_gnu ? NT_GNU_BUILD_ID : NOTE_TYPE_GO_BUILD_ID, 4);
    bytes_append(note, is_gnu ? "GNU" : "Go\0", 4);
    bytes_append(note, info->id, info->id_size);
    bytes_align(note, NOTE_ALIGNMENT);
    return is_gnu ? ".note.gnu.build-id" : ".note.go.buildid";
}

static void map_writable_segments(const symdex_info *info, interval_map *map)
{
    ranked_interval_vector intervals = {};
    for (uint32_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        if (segment->permissions & SYMDEX_WRITE)
            VECTOR_PUSH(&intervals, (struct ranked_interval){
                                        segment->address, segment->address + segment->size, i, i});
    }
    flatten_and_free_intervals(&intervals, map);
}

static void add_note_section(struct elf_writer *elf, const char *name, Elf64_Shdr header,
                             const byte_vector *note)
{
    header.sh_type = SHT_NOTE;
    header.sh_addralign = NOTE_ALIGNMENT;
    header.sh_size = 0;
    elf_begin_section(elf, name, header);
    elf_append_bytes(elf, note->items, note->count);
}

static symdex_status add_binary_sections(struct elf_writer *elf, const symdex *index)
{
    byte_vector note = {};
    const char *note_name = encode_id_note(elf, &note);
    interval_map writable = {};
    map_writable_segments(elf->info, &writable);
    symdex_status status = SYMDEX_OK;
    for (size_t i = 0; i < elf->info->section_count; i++) {
        symdex_section section;
        status = symdex_get_section(index, i, &section);
        if (status != SYMDEX_OK)
            break;
        Elf64_Shdr header = {
            .sh_type = SHT_NOBITS,
            .sh_flags = SHF_ALLOC | (section.executable ? SHF_EXECINSTR : 0U) |
                        (interval_map_find(&writable, section.address) ? SHF_WRITE : 0U),
            .sh_addr = section.address,
            .sh_size = section.size,
        };
        if (note_name && section.size == note.count && strcmp(section.name, note_name) == 0) {
            elf->note_section = elf->sections.count;
            add_note_section(elf, note_name, header, &note);
        } else {
            elf_begin_section(elf, section.name, header);
        }
    }
    /* A linker script may have merged the note into another section, as the kernel's does. */
    if (note_name && !elf->note_section)
        add_note_section(elf, note_name, (Elf64_Shdr){}, &note);
    VECTOR_FREE(&writable);
    VECTOR_FREE(&note);
    return status;
}

symdex_status elf_writer_init(struct elf_writer *elf, const symdex *index, int fd)
{
    const symdex_info *info = symdex_get_info(index);
    struct export_target target = {info->flags & SYMDEX_BINARY_BIG_ENDIAN,
                                   (uint8_t)info->address_size};
    *elf = (struct elf_writer){.info = info, .target = target};
    output_init(&elf->output, fd);
    VECTOR_PUSH(&elf->sections, (Elf64_Shdr){});
    VECTOR_PUSH(&elf->section_names, 0);
    pad_to_offset(elf, RECORD_SIZE(target, Ehdr) +
                           (info->segment_count + 1) * RECORD_SIZE(target, Phdr));
    return add_binary_sections(elf, index);
}

void elf_writer_deinit(struct elf_writer *elf)
{
    output_deinit(&elf->output);
    VECTOR_FREE(&elf->sections);
    VECTOR_FREE(&elf->section_names);
}

static void write_section_header(struct elf_writer *elf, const Elf64_Shdr *header)
{
    struct export_target target = elf->target;
    uint8_t record[sizeof *header];
    STORE_FIELD(target, Shdr, record, sh_name, header->sh_name);
    STORE_FIELD(target, Shdr, record, sh_type, header->sh_type);
    STORE_FIELD(target, Shdr, record, sh_flags, header->sh_flags);
    STORE_FIELD(target, Shdr, record, sh_addr, header->sh_addr);
    STORE_FIELD(target, Shdr, record, sh_offset, header->sh_offset);
    STORE_FIELD(target, Shdr, record, sh_size, header->sh_size);
    STORE_FIELD(target, Shdr, record, sh_link, header->sh_link);
    STORE_FIELD(target, Shdr, record, sh_info, header->sh_info);
    STORE_FIELD(target, Shdr, record, sh_addralign, header->sh_addralign);
    STORE_FIELD(target, Shdr, record, sh_entsize, header->sh_entsize);
    write_bytes(elf, record, RECORD_SIZE(target, Shdr));
}

static void write_program_header(struct elf_writer *elf, Elf64_Phdr header)
{
    struct export_target target = elf->target;
    uint8_t record[sizeof header];
    STORE_FIELD(target, Phdr, record, p_type, header.p_type);
    STORE_FIELD(target, Phdr, record, p_flags, header.p_flags);
    STORE_FIELD(target, Phdr, record, p_offset, header.p_offset);
    STORE_FIELD(target, Phdr, record, p_vaddr, header.p_vaddr);
    STORE_FIELD(target, Phdr, record, p_paddr, header.p_vaddr);
    STORE_FIELD(target, Phdr, record, p_filesz, header.p_filesz);
    STORE_FIELD(target, Phdr, record, p_memsz, header.p_memsz);
    STORE_FIELD(target, Phdr, record, p_align, header.p_align);
    write_bytes(elf, record, RECORD_SIZE(target, Phdr));
}

/* elfutils derives the debug file's load bias from the address and size of its first PT_LOAD. */
static void write_program_headers(struct elf_writer *elf)
{
    for (size_t i = 0; i < elf->info->segment_count; i++) {
        const symdex_segment *segment = &elf->info->segments[i];
        write_program_header(elf, (Elf64_Phdr){.p_type = PT_LOAD,
                                               .p_flags = segment->permissions,
                                               .p_vaddr = segment->address,
                                               .p_memsz = segment->size,
                                               .p_align = 1});
    }
    const Elf64_Shdr *note = &elf->sections.items[elf->note_section];
    if (elf->note_section)
        write_program_header(elf, (Elf64_Phdr){.p_type = PT_NOTE,
                                               .p_flags = PF_R,
                                               .p_offset = note->sh_offset,
                                               .p_vaddr = note->sh_addr,
                                               .p_filesz = note->sh_size,
                                               .p_memsz = note->sh_size,
                                               .p_align = NOTE_ALIGNMENT});
}

static void write_file_header(struct elf_writer *elf, uint64_t section_table_offset)
{
    const symdex_info *info = elf->info;
    struct export_target target = elf->target;
    uint8_t record[sizeof(Elf64_Ehdr)] = ELFMAG;
    record[EI_CLASS] = target.address_size == 8 ? ELFCLASS64 : ELFCLASS32;
    record[EI_DATA] = target.big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    record[EI_VERSION] = EV_CURRENT;
    STORE_FIELD(target, Ehdr, record, e_type, info->flags & SYMDEX_BINARY_FIXED ? ET_EXEC : ET_DYN);
    STORE_FIELD(target, Ehdr, record, e_machine, arch_get_elf_machine(info->arch));
    STORE_FIELD(target, Ehdr, record, e_version, EV_CURRENT);
    STORE_FIELD(target, Ehdr, record, e_phoff, RECORD_SIZE(target, Ehdr));
    STORE_FIELD(target, Ehdr, record, e_shoff, section_table_offset);
    STORE_FIELD(target, Ehdr, record, e_ehsize, RECORD_SIZE(target, Ehdr));
    STORE_FIELD(target, Ehdr, record, e_phentsize, RECORD_SIZE(target, Phdr));
    STORE_FIELD(target, Ehdr, record, e_phnum, info->segment_count + (elf->note_section != 0));
    STORE_FIELD(target, Ehdr, record, e_shentsize, RECORD_SIZE(target, Shdr));
    STORE_FIELD(target, Ehdr, record, e_shnum, elf->sections.count);
    STORE_FIELD(target, Ehdr, record, e_shstrndx, elf->sections.count - 1);
    write_bytes(elf, record, RECORD_SIZE(target, Ehdr));
}

bool elf_writer_finish(struct elf_writer *elf)
{
    elf_begin_section(elf, ".shstrtab", (Elf64_Shdr){.sh_type = SHT_STRTAB});
    elf_append_bytes(elf, elf->section_names.items, elf->section_names.count);
    align_file(elf, elf->target.address_size);
    uint64_t section_table_offset = elf->size;
    VECTOR_FOR_EACH (header, &elf->sections)
        write_section_header(elf, header);

    if (output_flush(&elf->output) && lseek(elf->output.descriptor, 0, SEEK_SET) != 0)
        return false;
    write_file_header(elf, section_table_offset);
    write_program_headers(elf);
    bool written = output_flush(&elf->output);
    errno = elf->output.error;
    return written;
}
