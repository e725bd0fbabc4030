#include "tools/print/dwarf/debug_file.h"

#include "convert/container/container.h"
#include "format/object/object_file.h"
#include "tools/print/dwarf/symtab.h"
#include "tools/print/dwarf/units.h"

#define MARKER_SECTION ".symdex_export"

enum { HEADER_COUNT_MAX = 65000 }; /* leaves room for the added sections below SHN_LORESERVE */

bool debug_file_check_exportable(const symdex *index, const char *input_name, struct error *error)
{
    const symdex_info *info = symdex_get_info(index);
    const char *reason = nullptr;
    if (info->flags & (SYMDEX_BINARY_MACHO | SYMDEX_BINARY_PE | SYMDEX_BINARY_WASM))
        reason = "its binary is not ELF";
    else if (info->flags & SYMDEX_BINARY_GSYM)
        reason = "GSYM has no sections or architecture; convert the binary, with its GSYM file as "
                 "--debug-file";
    else if (info->flags & SYMDEX_BINARY_RELOCATABLE)
        reason = "its binary is relocatable, and an index has no relocations";
    else if (info->overlay_count)
        reason = "its binary has overlays, and DWARF has one address space";
    else if (MAX(info->section_count, info->segment_count) > HEADER_COUNT_MAX)
        reason = "its binary has more sections or segments than the limit of 65,000";
    return !reason ||
           error_set(error, ERROR_UNSUPPORTED, "cannot export %s as DWARF: %s", input_name, reason);
}

bool debug_file_write(const symdex *index, int fd, const char *output_name, struct error *error)
{
    [[gnu::cleanup(elf_writer_deinit)]] struct elf_writer elf;
    symdex_status status = elf_writer_init(&elf, index, fd);
    if (status == SYMDEX_OK)
        status = elf_write_dwarf(&elf, index);
    if (status == SYMDEX_OK)
        status = elf_write_symtab(&elf, index);
    if (status != SYMDEX_OK)
        return error_set(error, status == SYMDEX_DAMAGED ? ERROR_MALFORMED : ERROR_LIMIT,
                         "cannot write %s: %s", output_name, symdex_status_text(status));
    elf_begin_section(&elf, MARKER_SECTION, (Elf64_Shdr){.sh_type = SHT_PROGBITS});
    if (!elf_writer_finish(&elf))
        return error_set_errno(error, "cannot write %s", output_name);
    return elf.size <= UINT32_MAX ||
           error_set(error, ERROR_LIMIT,
                     "cannot write %s: a debug file is limited to 4 GiB by its 32-bit offsets",
                     output_name);
}

bool debug_file_is_exported(const char *path)
{
    struct object_file file;
    if (!container_open_object(path, nullptr, &(struct error){}, &file))
        return false;
    /* eu-unstrip copies the marker into a file that has code. */
    bool is_exported = file.debug_only && object_file_find_section(&file, MARKER_SECTION);
    object_file_close(&file);
    return is_exported;
}
