/* Compressed files, static archives and ZIP archives. Each member is opened, and its symbols read,
 * which reaches PT_DYNAMIC's tables. The converter is the `elf` fuzzer's. */
#include "convert/container/container.h"
#include "convert/container/unpack.h"
#include "format/object/object_format.h"
#include "format/support/file_io.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEMBERS_MAX = 16 };

struct fuzzed_archive {
    const struct container_file *file;
    size_t member_count;
};

static bool ignore_symbol(void *, const struct symbol_entry *)
{
    return false;
}

static void read_and_close(struct object_file *binary)
{
    struct error error = {};
    struct symbol_table table = {};
    if (binary->format == &elf_format &&
        elf_format.find_symbol_table(binary, SYMBOL_TABLE_DYNAMIC, &error, &table))
        elf_format.visit_symbols(&table, ignore_symbol, nullptr, &error);
    object_file_close(binary);
}

static bool open_member(void *context, const char *, const struct container_member *member)
{
    struct fuzzed_archive *archive = context;
    if (member->offset > archive->file->size || member->size > archive->file->size - member->offset)
        abort();
    struct object_file binary;
    if (file_kind_is_object(member_detect_kind(archive->file, member)) &&
        member_open_object(archive->file, member, nullptr, &(struct error){}, &binary))
        read_and_close(&binary);
    return ++archive->member_count == MEMBERS_MAX;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("container", MFD_CLOEXEC);
    if (fd < 0 || !file_write_all(fd, data, size))
        abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    const struct container_file file = {fd, size, path};
    container_visit_members(&file, open_member, &(struct fuzzed_archive){.file = &file},
                            &(struct error){});
    struct error error = {};
    struct object_file binary;
    if (container_open_object(path, nullptr, &error, &binary))
        read_and_close(&binary);
    else if (!error_is_set(&error))
        abort();
    close(fd);
    return 0;
}
