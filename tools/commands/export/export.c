#include "tools/commands/export/export.h"

#include "convert/support/atomic_file.h"
#include "format/index/layout.h"
#include "format/index/sidecar.h"
#include "format/support/file_io.h"
#include "format/support/intern_table.h"
#include "format/support/text.h"
#include "tools/print/dwarf/debug_file.h"
#include "tools/print/gsym/gsym.h"
#include "tools/print/view.h"
#include "tools/support/directory_walk.h"
#include "tools/support/report.h"

#include <stdio.h>
#include <unistd.h>

/* ---- One file ---- */

/* The file whose permissions limit the output's. An entry of the cache is private whatever its
 * binary is, so there the operand counts. `operand` may be nullptr. */
static const char *choose_permission_source(const struct module *module, const char *operand)
{
    const symdex_info *info = symdex_get_info(module->index);
    bool is_cached = !*info->path || module->is_cache_entry;
    return is_cached && operand ? operand : info->path;
}

static const char *get_input_name(const struct module *module, const char *operand)
{
    return operand ? operand : symdex_get_info(module->index)->path;
}

/* An earlier export is a binary, which atomic_file_open would not replace. */
static bool open_output(const char *path, const char *input, enum export_format format,
                        struct error *error, struct atomic_file *file)
{
    if (format != EXPORT_DWARF || path_is_standard_output(path) || !debug_file_is_exported(path))
        return atomic_file_open(path, input, error, file) && path_check_not_index(path, error);
    bool created = atomic_file_create(path, nullptr, DEFFILEMODE, error, file);
    atomic_file_limit_access_by_path(file, input);
    return created;
}

static bool copy_to_output(int fd, const struct atomic_file *file, struct error *error)
{
    uint8_t buffer[64 << 10];
    ssize_t size;
    for (uint64_t offset = 0; (size = file_read_at(fd, buffer, sizeof buffer, offset)) > 0;
         offset += (size_t)size)
        if (!atomic_file_write(file, buffer, (size_t)size, error))
            return false;
    return size == 0 || error_set_errno(error, "cannot read the temporary file for %s", file->path);
}

/* The ELF header is written last, so a pipe or a device gets a copy of a temporary file. */
static bool write_dwarf(const symdex *index, const struct atomic_file *file, struct error *error)
{
    if (!file->direct)
        return debug_file_write(index, file->fd, file->path, error);
    FILE *temporary = tmpfile();
    if (!temporary)
        return error_set_errno(error, "cannot create a temporary file for %s", file->path);
    bool ok = debug_file_write(index, fileno(temporary), file->path, error) &&
              copy_to_output(fileno(temporary), file, error);
    fclose(temporary);
    return ok;
}

bool export_to_file(struct module *module, const char *operand, enum export_format format,
                    const char *output_path, struct error *error)
{
    const symdex *index = module->index;
    if (format == EXPORT_DWARF &&
        !debug_file_check_exportable(index, get_input_name(module, operand), error))
        return false;
    struct atomic_file file;
    bool ok =
        open_output(output_path, choose_permission_source(module, operand), format, error, &file);
    if (operand)
        atomic_file_limit_access_by_path(&file, operand);
    ok = ok &&
         (format == EXPORT_DWARF ? write_dwarf(index, &file, error)
                                 : gsym_write(index, file.fd, output_path, error, &(uint64_t){})) &&
         view_check_unmodified(module, error) && atomic_file_commit(&file, error);
    atomic_file_close(&file);
    if (error->code == ERROR_MALFORMED)
        module_handle_error(module, SYMDEX_DAMAGED);
    if (ok && index_is_incomplete(symdex_get_info(index)->missing))
        report_warning("the index is incomplete (see `symdex info`), and so is %s", output_path);
    return ok;
}

/* ---- A debug directory ---- */

bool export_to_debug_directory(struct module *module, const char *operand,
                               const char *debug_directory, struct error *error)
{
    const symdex_info *info = symdex_get_info(module->index);
    const char *input_name = get_input_name(module, operand);
    if (!debug_file_check_exportable(module->index, input_name, error))
        return false;
    if (info->id_kind != SYMDEX_ID_GNU || info->id_size < 2)
        return error_set(error, ERROR_UNSUPPORTED,
                         "cannot file %s under .build-id/: its binary has no GNU build ID; export "
                         "it with -o",
                         input_name);
    struct identity id = identity_create(ID_GNU, info->id, info->id_size);
    char hex[ID_TEXT_SIZE];
    identity_format_hex(&id, hex);
    char *directory = string_format("%s/.build-id/%.2s", debug_directory, hex);
    char *path = STRING_JOIN(directory, "/", hex + 2, ".debug");

    bool ok = true;
    /* The compiler's own debug file has types and local variables too. */
    if (access(path, F_OK) == 0 && !debug_file_is_exported(path))
        report_note("kept %s, which is not an export", path);
    else
        ok = directory_create(directory, ACCESSPERMS, error) &&
             export_to_file(module, operand, EXPORT_DWARF, path, error);
    memory_free(path);
    memory_free(directory);
    return ok;
}

/* ---- A store, or a tree with sidecars ---- */

struct directory_export {
    struct symbolizer *symbolizer;
    const char *debug_directory;
    struct intern_table build_ids;
    u32_vector exported_ranks; /* for each build ID: the detail rank of its export, plus one */
    size_t index_count;
    int status;
};

static bool is_index_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, INDEX_EXTENSION) == 0;
}

/* Of several indexes of one build, the most detailed is exported last. */
static bool export_unless_outranked(struct directory_export *export, struct module *module,
                                    const char *path, struct error *error)
{
    const symdex_info *info = symdex_get_info(module->index);
    uint32_t build =
        intern_table_add_string(&export->build_ids, (const char *)info->id, info->id_size);
    while (export->exported_ranks.count <= build)
        VECTOR_PUSH(&export->exported_ranks, 0);
    uint32_t rank = index_get_detail_rank(info->detail, info->missing) + 1;
    if (rank <= export->exported_ranks.items[build])
        return true;
    if (!export_to_debug_directory(module, path, export->debug_directory, error))
        return false;
    export->exported_ranks.items[build] = rank;
    return true;
}

static bool visit_entry(void *context, const struct directory_entry *entry)
{
    struct directory_export *export = context;
    if (entry->kind == ENTRY_UNREADABLE)
        export->status =
            report_error("cannot read %s: %s", entry->path, strerror(entry->system_error));
    if (entry->kind == ENTRY_UNREADABLE || entry->kind == ENTRY_DIRECTORY ||
        !is_index_path(entry->path))
        return true;

    export->index_count++;
    struct error error = {};
    struct module *module = module_open(export->symbolizer, entry->path, nullptr, &error);
    if (module && !export_unless_outranked(export, module, entry->path, &error) &&
        error.code == ERROR_UNSUPPORTED)
        report_warning("%s", error.message);
    else if (!module || error_is_set(&error))
        export->status = report_error("%s", error.message);
    if (module)
        module_close(module);
    return true;
}

int export_directory(struct symbolizer *symbolizer, const char *input_directory,
                     const char *debug_directory)
{
    struct directory_export export = {.symbolizer = symbolizer, .debug_directory = debug_directory};
    directory_walk(input_directory, visit_entry, &export);
    intern_table_free(&export.build_ids);
    VECTOR_FREE(&export.exported_ranks);
    if (!export.index_count && export.status == STATUS_DONE)
        return report_error("%s holds no index: no file's name ends in " INDEX_EXTENSION,
                            input_directory);
    return export.status;
}
