#include "format/object/object_file.h"

#include "format/support/file_io.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void object_file_close(struct object_file *binary)
{
    if (binary->fd >= 0)
        close(binary->fd);
    free(binary->path);
    free(binary->sections);
    free(binary->segments);
    free(binary->segment_sections);
    free(binary->section_names);
    *binary = (struct object_file){.fd = -1};
}

bool object_file_get_status(const struct object_file *binary, struct stat *status)
{
    *status = binary->container_status;
    return binary->is_unpacked || fstat(binary->fd, status) == 0;
}

/* ---- Sections ---- */

const struct object_section *object_file_find_section(const struct object_file *binary,
                                                      const char *name)
{
    for (size_t i = 0; i < binary->section_count; i++)
        if (binary->sections[i].stored && strcmp(binary->sections[i].name, name) == 0)
            return &binary->sections[i];
    return nullptr;
}

bool section_is_dwarf(const struct object_section *section, const char *name)
{
    const char *actual = section->dwarf_name;
    if (!actual || !name)
        return actual != nullptr;
    return (section->name_may_be_truncated ? strncmp(actual, name, strlen(actual))
                                           : strcmp(actual, name)) == 0;
}

const struct object_section *object_file_find_dwarf(const struct object_file *binary,
                                                    const char *name)
{
    const struct object_section *grouped = nullptr;
    for (size_t i = 0; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (!section->stored || section->size == 0 || !section_is_dwarf(section, name))
            continue;
        if (!section->grouped)
            return section;
        if (!grouped)
            grouped = section;
    }
    return grouped;
}

bool object_file_has_dwarf(const struct object_file *binary)
{
    return object_file_find_dwarf(binary, "info") || object_file_find_dwarf(binary, "line");
}

/* ---- Reading ---- */

bool object_file_check_extent(const struct object_file *binary, const char *description,
                              uint64_t offset, uint64_t size, struct error *error)
{
    if (offset <= binary->size && size <= binary->size - offset)
        return true;
    return error_set(error, ERROR_MALFORMED,
                     "%s is truncated: %s needs %" PRIu64 " bytes at offset 0x%" PRIx64
                     ", but the file ends at 0x%" PRIx64,
                     binary->path, description, size, offset, binary->size);
}

bool object_file_read(const struct object_file *binary, uint64_t offset, size_t size,
                      struct error *error, void *bytes)
{
    if (!object_file_check_extent(binary, "a table", offset, size, error))
        return false;
    uint64_t start = binary->offset + offset;
    ssize_t count = file_read_at(binary->fd, bytes, size, start);
    if (count < 0)
        return error_set_errno(error, "cannot read %s at offset 0x%" PRIx64, binary->path, start);
    return (size_t)count == size ||
           error_set(error, ERROR_MALFORMED,
                     "%s shrank while it was read: it now ends before offset 0x%" PRIx64,
                     binary->path, start + (uint64_t)count + 1);
}

bool object_file_read_extent(const struct object_file *binary, const struct object_extent *extent,
                             uint64_t offset, size_t size, struct error *error, void *bytes)
{
    if (!extent->bytes)
        return object_file_read(binary, extent->offset + offset, size, error, bytes);
    memcpy(bytes, extent->bytes + offset, size);
    return true;
}

void *object_file_load(const struct object_file *binary, uint64_t offset, uint64_t size,
                       struct error *error)
{
    if (!object_file_check_extent(binary, "a table", offset, size, error))
        return nullptr;
    errno = ENOMEM;
    char *bytes = size < SIZE_MAX ? malloc((size_t)size + 1) : nullptr;
    if (!bytes) {
        error_set_errno(error, "cannot read %s", binary->path);
        return nullptr;
    }
    if (!object_file_read(binary, offset, (size_t)size, error, bytes)) {
        free(bytes);
        return nullptr;
    }
    bytes[size] = '\0';
    return bytes;
}
