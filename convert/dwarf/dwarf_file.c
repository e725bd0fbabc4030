#include "convert/dwarf/dwarf_file.h"

#include <stdio.h>

const struct object_section *dwarf_file_find_section(const struct dwarf_file *file,
                                                     const char *name)
{
    char full_name[32];
    snprintf(full_name, sizeof full_name, "%s%s", name,
             file->kind >= DWARF_FILE_PACKAGE ? ".dwo" : "");
    return file->object ? object_file_find_dwarf(file->object, full_name) : nullptr;
}

bool dwarf_file_open_section(struct dwarf_file *file, enum indexed_section section,
                             struct error *error)
{
    static const char *const names[] = {
        [SECTION_ABBREV] = "abbrev",           [SECTION_RNGLISTS] = "rnglists",
        [SECTION_RANGES] = "ranges",           [SECTION_ADDR] = "addr",
        [SECTION_STR_OFFSETS] = "str_offsets", [SECTION_STR] = "str",
    };
    return (section == SECTION_STR && file->kind != DWARF_FILE_DWO) ||
           section_data_open(file->object, dwarf_file_find_section(file, names[section]), error,
                             &file->sections[section]);
}

void dwarf_file_close_sections(struct dwarf_file *file)
{
    for (size_t i = 0; i < INDEXED_SECTION_COUNT; i++)
        section_data_close(&file->sections[i]);
}
