#include "format/object/macho/universal.h"

#include "format/object/arch.h"
#include "format/support/endian.h"
#include "format/support/file_io.h"

#include <strings.h>
#include <unistd.h>

static constexpr uint32_t FAT_MAGIC = 0xcafebabe;
static constexpr uint32_t FAT_MAGIC_64 = 0xcafebabf;

#ifdef __aarch64__
#define HOST_ARCH "arm64"
#else
#define HOST_ARCH "x86_64"
#endif

enum { HEADER_SIZE = 8, ENTRY_SIZE = 20, ENTRY_SIZE_64 = 32 };

struct universal_slice {
    char arch[BINARY_ARCH_SIZE];
    uint64_t offset, size;
};

static uint32_t load_be32(const uint8_t *from)
{
    return (uint32_t)load_uint(from, 4, true);
}

/* A Java class has the same magic, and a version of 45 or more where the count would be. */
bool universal_has_magic(const struct file_head *head)
{
    uint32_t magic = load_be32(head->bytes);
    uint32_t count = load_be32(head->bytes + 4);
    return (magic == FAT_MAGIC || magic == FAT_MAGIC_64) && count && count <= BINARY_SLICES_MAX;
}

static size_t get_field_width(const struct file_head *head)
{
    return load_be32(head->bytes) == FAT_MAGIC_64 ? 8 : 4;
}

uint64_t universal_get_first_slice_offset(const struct file_head *head)
{
    return load_uint(head->bytes + HEADER_SIZE + 8, get_field_width(head), true);
}

/* Returns the slice count: 0 unless the file is universal and its table is complete. */
static size_t read_slices(int fd, uint64_t offset, struct universal_slice slices[BINARY_SLICES_MAX])
{
    union {
        struct file_head head;
        uint8_t bytes[HEADER_SIZE + (BINARY_SLICES_MAX * ENTRY_SIZE_64)];
    } table = {};
    ssize_t size = file_read_at(fd, table.bytes, sizeof table.bytes, offset);
    if (size < 0 || !universal_has_magic(&table.head))
        return 0;
    size_t count = load_be32(table.bytes + 4);
    size_t width = get_field_width(&table.head);
    size_t stride = width == 8 ? ENTRY_SIZE_64 : ENTRY_SIZE;
    if (HEADER_SIZE + (count * stride) > (size_t)size)
        return 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *entry = table.bytes + HEADER_SIZE + (i * stride);
        arch_get_macho_name(load_be32(entry), load_be32(entry + 4), slices[i].arch);
        slices[i].offset = load_uint(entry + 8, width, true);
        slices[i].size = load_uint(entry + 8 + width, width, true);
    }
    return count;
}

size_t object_file_list_slices(const char *path, char arches[BINARY_SLICES_MAX][BINARY_ARCH_SIZE])
{
    struct error ignored = {};
    struct stat status;
    int fd = file_open(path, &ignored, &status);
    if (fd < 0)
        return 0;
    struct universal_slice slices[BINARY_SLICES_MAX];
    size_t count = read_slices(fd, 0, slices);
    close(fd);
    for (size_t i = 0; i < count; i++)
        memcpy(arches[i], slices[i].arch, BINARY_ARCH_SIZE);
    return count;
}

static const struct universal_slice *find_slice(const struct universal_slice *slices, size_t count,
                                                const char *arch)
{
    if (!arch && count == 1)
        return slices;
    const char *expected = arch ? arch_resolve_alias(arch) : HOST_ARCH;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(slices[i].arch, expected) == 0)
            return &slices[i];
    return nullptr;
}

bool universal_select_slice(struct object_file *binary, const char *arch, struct error *error)
{
    struct universal_slice slices[BINARY_SLICES_MAX];
    size_t count = read_slices(binary->fd, binary->offset, slices);
    if (count == 0)
        return error_set(error, ERROR_MALFORMED, "%s is truncated: its table of slices is cut",
                         binary->path);
    if (arch && !*arch)
        arch = nullptr;
    const struct universal_slice *slice = find_slice(slices, count, arch);
    if (!slice) {
        char list[BINARY_SLICES_MAX * (BINARY_ARCH_SIZE + 2)];
        char *end = list;
        for (size_t i = 0; i < count; i++)
            end = stpcpy(stpcpy(end, i ? ", " : ""), slices[i].arch);
        return error_set(error, ERROR_NOT_FOUND, "%s has no %s slice; choose one of %s with --arch",
                         binary->path, arch ? arch : HOST_ARCH, list);
    }
    if (!object_file_check_extent(binary, slice->arch, slice->offset, slice->size, error))
        return false;
    binary->universal = true;
    binary->offset += slice->offset;
    binary->size = slice->size;
    return true;
}
