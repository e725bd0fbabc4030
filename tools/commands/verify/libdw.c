#include "tools/commands/verify/libdw.h"

#include "convert/container/unpack.h"
#include "convert/debug_files/debug_files.h"
#include "format/object/object_format.h"
#include "format/support/hints.h"
#include "format/support/text.h"
#include "tools/commands/verify/elf_wrapper.h"

#include <dlfcn.h>
#include <fcntl.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COMPRESSION_ZSTD = 2 };

struct libdw dw;

static bool libdw_load(struct error *error)
{
#define LIBDW_SLOT(name) {#name, (void *)&dw.name},
    static const struct {
        const char *name;
        void *pointer;
    } slots[] = {LIBDW_FUNCTIONS(LIBDW_SLOT)};

    void *library = dlopen("libdw.so.1", RTLD_NOW);
    for (size_t i = 0; i < ARRAY_SIZE(slots); i++) {
        void *function = library ? dlsym(library, slots[i].name) : nullptr;
        if (!function)
            return error_set(error, ERROR_NOT_FOUND, "--against needs elfutils' libdw: %s",
                             dlerror());
        memcpy(slots[i].pointer, (const void *)&function, sizeof function);
    }
    return true;
}

/* ---- Callbacks for libdwfl, whose own search could reach the network. ---- */

/* libdw reads a descriptor from offset 0, so a member of an archive needs a file of its own. */
static int copy_slice(const struct object_file *file)
{
    int fd = unpack_create_file(file->path, &(struct error){});
    if (fd >= 0 && !append_object_bytes(fd, file, 0, file->size)) {
        close(fd);
        return -1;
    }
    return fd;
}

static int duplicate_descriptor(const struct object_file *file, char **path)
{
    /* It looks for .dwo files beside the file that the descriptor names. */
    *path = string_copy(file->path);
    return file->offset ? copy_slice(file) : fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
}

static int find_binary(Dwfl_Module *, void **context, const char *, Dwarf_Addr, char **path, Elf **)
{
    const struct reference_binary *reference = *context;
    return duplicate_descriptor(reference->binary, path);
}

/* Once it has the DWARF, it asks here for the supplement too. attach_supplement gives it that. */
static int find_debug_file(Dwfl_Module *module, void **context, const char *, Dwarf_Addr,
                           const char *, const char *, GElf_Word, char **path)
{
    const struct reference_binary *reference = *context;
    Dwarf_Addr bias;
    dw.dwfl_module_info(module, nullptr, nullptr, nullptr, &bias, nullptr, nullptr, nullptr);
    bool has_dwarf = bias != (Dwarf_Addr)-1;
    return has_dwarf || reference->units == reference->binary
               ? -1
               : duplicate_descriptor(reference->units, path);
}

/* In a relocatable file, the addresses that the converter gave the sections. */
static int get_section_address(Dwfl_Module *, void **context, const char *, Dwarf_Addr,
                               const char *, GElf_Word section_index, const GElf_Shdr *,
                               Dwarf_Addr *address)
{
    const struct object_file *file = ((const struct reference_binary *)*context)->units;
    if (section_index >= file->section_count)
        return -1;
    *address = file->sections[section_index].address;
    return 0;
}

/* ---- Opening ---- */

static bool find_files(const struct convert_options *options, struct error *error,
                       struct reference_binary *reference)
{
    struct error search_error = {};
    enum debug_file_status search =
        debug_files_find_separate(reference->binary, options, &search_error, &reference->debug);
    if (search == DEBUG_FILE_FOUND)
        reference->units = &reference->debug;
    else if (search != DEBUG_FILE_UNNEEDED)
        return error_copy(error, &search_error);
    if (reference->units->format == &gsym_format)
        return error_set(error, ERROR_NOT_FOUND,
                         "%s has no DWARF to compare with, only the GSYM file %s",
                         reference->binary->path, reference->units->path);

    struct identity id;
    search = debug_files_find_supplement(reference->units, options, &search_error, &id,
                                         &reference->supplement);
    reference->has_supplement = search == DEBUG_FILE_FOUND;
    return search != DEBUG_FILE_MISSING || error_copy(error, &search_error);
}

/* An old libdw treats a section that it cannot decompress as absent. */
static bool check_compression(const struct reference_binary *reference,
                              const struct object_file *file, struct error *error)
{
    if (strverscmp(reference->version, "0.189") >= 0)
        return true;
    for (size_t i = 0; i < file->section_count; i++) {
        const struct object_section *section = &file->sections[i];
        uint8_t type[4];
        if (!section->compressed || !section_is_dwarf(section, nullptr))
            continue;
        if (!object_file_read(file, section->offset, sizeof type, error, type))
            return false;
        if (type[file->big_endian ? 3 : 0] == COMPRESSION_ZSTD)
            return error_set(error, ERROR_UNSUPPORTED,
                             "%s is compressed with zstd, which libdw reads from 0.189 on, and "
                             "this is %s; check against a copy made with `objcopy "
                             "--decompress-debug-sections`",
                             file->path, reference->version);
    }
    return true;
}

/* libdw takes no path for a package: it opens the real path of the DWARF file, plus ".dwp". */
static bool check_package(const struct reference_binary *reference, const char *dwp,
                          struct error *error)
{
    struct stat given, expected;
    if (stat(dwp, &given) != 0)
        return error_set_errno(error, "cannot open %s", dwp);
    if (strverscmp(reference->version, "0.191") < 0)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is a DWARF package, which libdw reads from 0.191 on, and this is %s",
                         dwp, reference->version);
    char *expected_path = realpath(reference->units->path, nullptr);
    if (!expected_path)
        return error_set_errno(error, "cannot resolve %s", reference->units->path);
    STRING_APPEND(&expected_path, ".dwp");
    bool is_same_file = stat(expected_path, &expected) == 0 && expected.st_dev == given.st_dev &&
                        expected.st_ino == given.st_ino;
    if (!is_same_file)
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "libdw reads a DWARF package only at %s; link %s there", expected_path, dwp);
    free(expected_path);
    return is_same_file;
}

static void open_session(struct reference_binary *reference)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_binary,
                                             .find_debuginfo = find_debug_file,
                                             .section_address = get_section_address};
    reference->session = dw.dwfl_begin(&callbacks);
    if (reference->session)
        reference->module = dw.dwfl_report_module(reference->session, "binary", 0, UINT64_MAX);
    if (reference->module) {
        void **context;
        dw.dwfl_module_info(reference->module, &context, nullptr, nullptr, nullptr, nullptr,
                            nullptr, nullptr);
        *context = reference;
        dw.dwfl_report_end(reference->session, nullptr, nullptr);
        Dwarf_Addr bias;
        reference->dwarf = dw.dwfl_module_getdwarf(reference->module, &bias);
    }
}

static bool open_dwarf(struct reference_binary *reference, struct error *error)
{
    bool is_elf = reference->binary->format == &elf_format;
    if (is_elf) {
        open_session(reference);
    } else {
        reference->wrapper_fd = elf_wrapper_create(reference->units, error);
        if (reference->wrapper_fd < 0)
            return false;
        reference->dwarf = dw.dwarf_begin(reference->wrapper_fd, DWARF_C_READ);
    }
    return reference->dwarf ||
           error_set(error, ERROR_UNSUPPORTED, "libdw %s cannot read %s: %s", reference->version,
                     reference->units->path, is_elf ? dw.dwfl_errmsg(-1) : dw.dwarf_errmsg(-1));
}

/* libdw does not follow DWARF 5's `.debug_sup`. */
static bool attach_supplement(struct reference_binary *reference, struct error *error)
{
    reference->supplement_dwarf = dw.dwarf_begin(reference->supplement.fd, DWARF_C_READ);
    if (!reference->supplement_dwarf)
        return error_set(error, ERROR_UNSUPPORTED, "libdw %s cannot read %s: %s",
                         reference->version, reference->supplement.path, dw.dwarf_errmsg(-1));
    dw.dwarf_setalt(reference->dwarf, reference->supplement_dwarf);
    return true;
}

bool reference_open(const struct object_file *binary, const struct convert_options *options,
                    struct error *error, struct reference_binary *reference)
{
    *reference = (struct reference_binary){.binary = binary, .units = binary, .wrapper_fd = -1};
    if (binary->format == &macho_format)
        return error_set(error, ERROR_UNSUPPORTED, "%s is a Mach-O file, and libdw reads only ELF",
                         binary->path);
    if (!libdw_load(error))
        return false;
    reference->version = dw.dwfl_version(nullptr);
    return find_files(options, error, reference) &&
           (!options->dwp || check_package(reference, options->dwp, error)) &&
           check_compression(reference, reference->units, error) && open_dwarf(reference, error) &&
           (!reference->has_supplement ||
            (check_compression(reference, &reference->supplement, error) &&
             attach_supplement(reference, error)));
}

void reference_close(struct reference_binary *reference)
{
    if (reference->session)
        dw.dwfl_end(reference->session);
    if (reference->wrapper_fd >= 0) {
        dw.dwarf_end(reference->dwarf);
        close(reference->wrapper_fd);
    }
    if (reference->supplement_dwarf)
        dw.dwarf_end(reference->supplement_dwarf);
    if (reference->units != reference->binary)
        object_file_close(&reference->debug);
    if (reference->has_supplement)
        object_file_close(&reference->supplement);
}
