#include "format/object/elf/soname.h"

#include "format/object/elf/fields.h"
#include "format/object/object_format.h"
#include "format/support/text.h"

#include <sys/param.h>

enum { DYNAMIC_ENTRY_COUNT_MAX = 1024 };

static const struct object_section *find_dynamic_section(const struct object_file *binary)
{
    for (size_t i = 0; binary->format->kind == FILE_ELF && i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (section->type == SHT_DYNAMIC && section->stored &&
            section->link < binary->section_count)
            return section;
    }
    return nullptr;
}

/* Returns UINT64_MAX if there is no DT_SONAME. */
static uint64_t find_name_offset(const struct object_file *binary,
                                 const struct object_section *dynamic, struct error *error)
{
    uint8_t entries[DYNAMIC_ENTRY_COUNT_MAX * sizeof(Elf64_Dyn)];
    size_t size = (size_t)MIN(dynamic->size, sizeof entries);
    if (!object_file_read(binary, dynamic->offset, size, error, entries))
        return UINT64_MAX;
    for (size_t at = 0; at + SIZE_OF(binary, Dyn) <= size; at += SIZE_OF(binary, Dyn)) {
        uint64_t tag = FIELD(binary, Dyn, entries + at, d_tag);
        if (tag == DT_SONAME)
            return FIELD(binary, Dyn, entries + at, d_un);
        if (tag == DT_NULL)
            break;
    }
    return UINT64_MAX;
}

bool elf_read_soname(const struct object_file *binary, struct error *error,
                     char soname[SONAME_SIZE])
{
    soname[0] = '\0';
    const struct object_section *dynamic = find_dynamic_section(binary);
    if (!dynamic)
        return false;
    const struct object_section *strings = &binary->sections[dynamic->link];
    uint64_t offset = find_name_offset(binary, dynamic, error);
    if (!strings->stored || offset >= strings->size)
        return false;
    char path[PATH_MAX];
    size_t size = (size_t)MIN(strings->size - offset, sizeof path);
    if (!object_file_read(binary, strings->offset + offset, size, error, path) ||
        !memchr(path, '\0', size))
        return false;
    const char *name = path_get_name(path);
    if (strlen(name) < SONAME_SIZE)
        memcpy(soname, name, strlen(name) + 1);
    return soname[0] != '\0';
}
