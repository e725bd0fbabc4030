/* Detects a file's format and opens it. `formats` is the table of object formats. */
#include "format/object/macho/universal.h"
#include "format/object/object_format.h"
#include "format/support/file_io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct object_format *const formats[] = {&elf_format, &macho_format, &pe_format,
                                                      &wasm_format, &gsym_format};

enum { FORMAT_COUNT = sizeof formats / sizeof(const struct object_format *) };

static const struct object_format *find_format(enum file_kind kind)
{
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (formats[i]->kind == kind)
            return formats[i];
    return nullptr;
}

bool file_kind_is_object(enum file_kind kind)
{
    return find_format(kind) != nullptr;
}

/* ---- Files ---- */

static bool has_prefix(const struct file_head *head, const char *magic, size_t size)
{
    return memcmp(head->bytes, magic, size) == 0;
}

static enum file_kind detect_kind(const struct file_head *head)
{
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        enum file_kind kind = formats[i]->detect_kind(head);
        if (kind != FILE_OTHER)
            return kind;
    }
    if (has_prefix(head, INDEX_MAGIC, sizeof INDEX_MAGIC - 1))
        return FILE_INDEX;
    if (has_prefix(head, "Microsoft C/C++ ", 16))
        return FILE_PDB;
    if (has_prefix(head, "!<arch>\n", 8) || has_prefix(head, "!<thin>\n", 8))
        return FILE_ARCHIVE;
    if (has_prefix(head, "PK\3\4", 4))
        return FILE_ZIP;
    if (has_prefix(head, "\x1f\x8b\x08", 3))
        return FILE_GZIP;
    if (has_prefix(head, "\3757zXZ\0", 6))
        return FILE_XZ;
    /* pzstd starts with a skippable frame. */
    if (has_prefix(head, "\x28\xb5\x2f\xfd", 4) || has_prefix(head, "\x50\x2a\x4d\x18", 4))
        return FILE_ZSTD;
    return FILE_OTHER;
}

enum file_kind file_detect_kind_of_bytes(const uint8_t *bytes, size_t size)
{
    struct file_head head = {};
    memcpy(head.bytes, bytes, size < sizeof head.bytes ? size : sizeof head.bytes);
    return detect_kind(&head);
}

enum file_kind file_detect_kind(int fd)
{
    struct file_head head = {};
    if (file_read_at(fd, head.bytes, sizeof head.bytes, 0) <= 0)
        return FILE_OTHER;
    struct file_head slice = {};
    if (universal_has_magic(&head) &&
        file_read_at(fd, slice.bytes, sizeof slice.bytes, universal_get_first_slice_offset(&head)) >
            0 &&
        detect_kind(&slice) == FILE_ARCHIVE)
        return FILE_ARCHIVE;
    return detect_kind(&head);
}

/* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
static int open_nonblocking(int directory, const char *path, struct stat *status)
{
    int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0 && fstat(fd, status) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* The file in a bundle has the name that the binary had when dsymutil ran, so any name will do. */
static int open_in_bundle(int bundle, struct stat *status)
{
    int directory = open_nonblocking(bundle, "Contents/Resources/DWARF", status);
    if (directory < 0) {
        errno = EISDIR;
        return -1;
    }
    struct dirent **entries = nullptr;
    int count = scandirat(directory, ".", &entries, is_visible, alphasort);
    if (count == 0)
        errno = ENOENT;
    int fd = count > 0 ? open_nonblocking(directory, entries[0]->d_name, status) : -1;
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    close(directory);
    return fd;
}

int file_open(const char *path, struct error *error, struct stat *status)
{
    int fd = open_nonblocking(AT_FDCWD, path, status);
    if (fd >= 0 && S_ISDIR(status->st_mode)) {
        int bundle = fd;
        fd = open_in_bundle(bundle, status);
        close(bundle);
    }
    if (fd < 0) {
        error_set_errno(error, "cannot open %s", path);
    } else if (!S_ISREG(status->st_mode)) {
        error_set(error, ERROR_WRONG_FORMAT, "%s is not a regular file; save it to one first",
                  path);
        close(fd);
        fd = -1;
    }
    return fd;
}

/* ---- Opening ---- */

static const char *describe_unsupported_kind(enum file_kind kind)
{
    switch (kind) {
    case FILE_INDEX:
        return "a symdex index, not a binary";
    case FILE_PDB:
        return "a Windows PDB file; symdex reads only DWARF, so build with -gdwarf";
    case FILE_ARCHIVE:
        return "an archive; use the program that links it, or name a member as ARCHIVE(MEMBER)";
    case FILE_ZIP:
        return "a ZIP archive; name a member as ARCHIVE!/MEMBER";
    case FILE_GZIP:
    case FILE_XZ:
    case FILE_ZSTD:
        return "compressed; decompress it, or use its index";
    case FILE_CORE:
        return "a core file; use the program or library that crashed";
    default:
        return "not an ELF, Mach-O, PE or WebAssembly file";
    }
}

static bool read_head(const struct object_file *binary, struct error *error, struct file_head *head)
{
    *head = (struct file_head){};
    size_t size = binary->size < sizeof head->bytes ? (size_t)binary->size : sizeof head->bytes;
    return object_file_read(binary, 0, size, error, head->bytes);
}

static void set_dwarf_name(const struct object_format *format, struct object_section *section)
{
    size_t prefix_size = strlen(format->dwarf_section_prefix);
    if (strncmp(section->name, format->dwarf_section_prefix, prefix_size) != 0)
        return;
    const char *rest = section->name + prefix_size;
    rest += *rest == 'z';
    if (strncmp(rest, "debug_", strlen("debug_")) != 0)
        return;
    section->dwarf_name = rest + strlen("debug_");
    section->name_may_be_truncated = strlen(section->name) == format->section_name_size_max;
}

static bool parse_headers(struct object_file *binary, const struct object_format *format,
                          const struct file_head *head, struct error *error)
{
    binary->format = format;
    binary->dwarf_address_mask = UINT64_MAX;
    if (!format->parse_headers(binary, head, error))
        return false;
    for (size_t i = 0; i < binary->section_count; i++)
        set_dwarf_name(format, &binary->sections[i]);
    return true;
}

static bool parse_file(struct object_file *binary, const char *arch, struct error *error)
{
    struct file_head head;
    if (binary->size == 0)
        return error_set(error, ERROR_WRONG_FORMAT, "%s is empty", binary->path);
    if (!read_head(binary, error, &head))
        return false;
    if (universal_has_magic(&head) &&
        !(universal_select_slice(binary, arch, error) && read_head(binary, error, &head)))
        return false;

    enum file_kind kind = detect_kind(&head);
    const struct object_format *format = find_format(kind);
    if (format && !universal_has_magic(&head) && (format->has_arch_slices || !binary->universal))
        return parse_headers(binary, format, &head, error);
    if (binary->universal && kind != FILE_ARCHIVE)
        return error_set(error, ERROR_MALFORMED,
                         "%s: the slice at offset 0x%" PRIx64 " is not a Mach-O file", binary->path,
                         binary->offset);
    return error_set(error, ERROR_WRONG_FORMAT, "%s is %s", binary->path,
                     describe_unsupported_kind(kind));
}

bool object_file_adopt(int fd, uint64_t file_size, const char *path, const char *arch,
                       struct error *error, struct object_file *binary)
{
    return object_file_adopt_slice(fd, 0, file_size, path, arch, error, binary);
}

bool object_file_adopt_slice(int fd, uint64_t offset, uint64_t size, const char *path,
                             const char *arch, struct error *error, struct object_file *binary)
{
    *binary = (struct object_file){.fd = fd, .offset = offset, .size = size, .path = strdup(path)};
    if (binary->path ? parse_file(binary, arch, error)
                     : error_set_errno(error, "cannot read %s", path))
        return true;
    object_file_close(binary);
    return false;
}

bool object_file_open(const char *path, const char *arch, struct error *error,
                      struct object_file *binary)
{
    struct stat status;
    int fd = file_open(path, error, &status);
    *binary = (struct object_file){.fd = -1};
    return fd >= 0 && object_file_adopt(fd, (uint64_t)status.st_size, path, arch, error, binary);
}
