#include "tools/commands/verify/elf_wrapper.h"

#include "convert/container/unpack.h"
#include "format/support/vector.h"

#include <elf.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

struct elf_wrapper {
    int fd;
    uint64_t size;
    VECTOR(Elf64_Shdr) headers;
    byte_vector names;
};

bool append_object_bytes(int fd, const struct object_file *file, uint64_t offset, uint64_t size)
{
    off_t position = (off_t)(file->offset + offset);
    for (off_t end = position + (off_t)size; position < end;)
        if (sendfile(fd, file->fd, &position, (size_t)(end - position)) <= 0)
            return false;
    return true;
}

static void add_header(struct elf_wrapper *wrapper, const char *name, uint32_t type)
{
    VECTOR_PUSH(&wrapper->headers, (Elf64_Shdr){.sh_name = (uint32_t)wrapper->names.count,
                                                .sh_type = type,
                                                .sh_offset = wrapper->size});
    VECTOR_APPEND(&wrapper->names, name, strlen(name) + 1);
}

static bool append_section(struct elf_wrapper *wrapper, const struct object_file *file,
                           const struct object_section *section)
{
    add_header(wrapper, section->name, SHT_PROGBITS);
    VECTOR_LAST(&wrapper->headers).sh_size = section->size;
    wrapper->size += section->size;
    return append_object_bytes(wrapper->fd, file, section->offset, section->size);
}

static bool write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return pwrite(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool write_headers(struct elf_wrapper *wrapper)
{
    add_header(wrapper, ".shstrtab", SHT_STRTAB);
    VECTOR_LAST(&wrapper->headers).sh_size = wrapper->names.count;
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = ((wrapper->size + wrapper->names.count) | (alignof(Elf64_Shdr) - 1)) + 1,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)wrapper->headers.count,
        .e_shstrndx = (uint16_t)(wrapper->headers.count - 1),
    };
    return write_at(wrapper->fd, wrapper->names.items, wrapper->names.count, wrapper->size) &&
           write_at(wrapper->fd, wrapper->headers.items,
                    wrapper->headers.count * sizeof(Elf64_Shdr), header.e_shoff) &&
           write_at(wrapper->fd, &header, sizeof header, 0);
}

int elf_wrapper_create(const struct object_file *file, struct error *error)
{
    static const char *const names[] = {"abbrev",   "addr", "info",   "line",
                                        "line_str", "loc",  "ranges", "loclists",
                                        "rnglists", "str",  "types",  "str_offsets"};
    struct elf_wrapper wrapper = {.fd = unpack_create_file(file->path, error)};
    add_header(&wrapper, "", SHT_NULL);
    wrapper.size = sizeof(Elf64_Ehdr);
    bool ok = wrapper.fd >= 0 && lseek(wrapper.fd, (off_t)wrapper.size, SEEK_SET) >= 0;
    for (size_t i = 0; ok && i < sizeof names / sizeof *names; i++) {
        const struct object_section *section = object_file_find_dwarf(file, names[i]);
        ok = !section || append_section(&wrapper, file, section);
    }
    if (!ok || !write_headers(&wrapper)) {
        error_set_errno(error, "cannot copy the DWARF of %s for libdw", file->path);
        if (wrapper.fd >= 0)
            close(wrapper.fd);
        wrapper.fd = -1;
    }
    VECTOR_FREE(&wrapper.headers);
    VECTOR_FREE(&wrapper.names);
    return wrapper.fd;
}
