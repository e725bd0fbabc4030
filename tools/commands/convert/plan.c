#include "tools/commands/convert/batch.h"

#include "convert/container/container.h"
#include "convert/container/unpack.h"
#include "format/index/sidecar.h"
#include "format/object/gsym/gsym.h"
#include "format/object/object_format.h"
#include "format/support/text.h"
#include "query/symdex.h"
#include "tools/support/directory_walk.h"
#include "tools/support/library_error.h"
#include "tools/symbolizer/standard_input.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A separate debug file is usually a few times the size of its binary. */
enum { DEBUG_FILE_RATIO = 4 };

/* Each holds a descriptor and a temporary file until the batch ends. */
enum { UNPACKED_INPUTS_MAX = 8 };

size_t plan_trim_slashes(const char *path)
{
    size_t size = strlen(path);
    while (size > 0 && path[size - 1] == '/')
        size--;
    return size;
}

static bool is_bundle(const char *path)
{
    char *inside = STRING_JOIN(path, "/Contents/Resources/DWARF/");
    bool found = access(inside, F_OK) == 0;
    free(inside);
    return found;
}

bool plan_is_tree(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && !is_bundle(path);
}

/* ---- Files ---- */

static void add_failure(struct batch *batch, const char *path, const struct error *error)
{
    VECTOR_PUSH(&batch->tasks, (struct task){.input = string_copy(path),
                                             .outcome = OUTCOME_FAILED,
                                             .message = string_copy(error->message)});
}

char *plan_name_sidecar(const struct batch_options *options, const struct task *task, size_t stem)
{
    return string_format("%.*s%s%s%s", (int)stem, task->input, *task->arch ? "." : "", task->arch,
                         options->gsym ? ".gsym" : INDEX_EXTENSION);
}

static char *choose_output(const struct batch_options *options, const struct task *task)
{
    char suffix[STORE_SUFFIX_SIZE];
    if (options->output)
        return string_copy(options->output);
    if (!options->store)
        return plan_name_sidecar(options, task, sidecar_get_stem_size(task->input));
    if (task->id.size == 0)
        return nullptr;
    return string_format("%.*s%s", (int)plan_trim_slashes(options->store), options->store,
                         store_format_suffix(&task->id, suffix));
}

/* A .dwo, a .dwp and the file that dwz shares have DWARF, but nothing that has an address. */
static bool has_addresses(const struct object_file *binary)
{
    for (size_t i = 0; i < binary->section_count; i++) {
        const struct object_section *section = &binary->sections[i];
        if (section->loaded && section->size && section->type != SHT_NOTE)
            return true;
    }
    return binary->segment_count > 0;
}

/* One beside its binary is read when that is converted, and with --gsym it is an output. */
static bool is_standalone_gsym(const struct batch *batch, const char *path)
{
    size_t size = strlen(path), extension_size = strlen(GSYM_EXTENSION);
    if (batch->options->gsym || size <= extension_size ||
        strcmp(path + size - extension_size, GSYM_EXTENSION) != 0)
        return !batch->options->gsym;
    char *binary_path = string_copy_prefix(path, size - extension_size);
    bool has_binary = access(binary_path, F_OK) == 0;
    free(binary_path);
    return !has_binary;
}

/* No store can hold a build's object files, which have no ID. Kernel modules have one. */
static bool is_convertible(const struct batch *batch, const struct object_file *binary)
{
    if (binary->format == &gsym_format)
        return is_standalone_gsym(batch, binary->path);
    return has_addresses(binary) &&
           !(batch->options->store && binary->type == BINARY_RELOCATABLE && binary->id.size == 0);
}

static bool reopen_unpacked(const struct object_file *unpacked, struct error *error,
                            struct object_file *binary)
{
    int fd = fcntl(unpacked->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return error_set_errno(error, "cannot open %s", unpacked->path);
    if (!object_file_adopt(fd, unpacked->size, unpacked->path, nullptr, error, binary))
        return false;
    binary->is_unpacked = true;
    binary->container_status = unpacked->container_status;
    return true;
}

bool plan_open_input(const struct task *task, const char *arch, struct error *error,
                     struct object_file *binary)
{
    if (task->unpacked)
        return reopen_unpacked(task->unpacked, error, binary);
    return task->member.size
               ? container_open_member(task->input, &task->member, arch, error, binary)
               : container_open_object(task->input, arch, error, binary);
}

/* `member` has size 0 unless `path` was found in an archive. */
static void add_slice(struct batch *batch, const char *path, struct container_member member,
                      const char *arch, bool is_explicit)
{
    struct error error = {};
    struct object_file binary;
    if (!plan_open_input(&(struct task){.input = (char *)path, .member = member}, arch, &error,
                         &binary)) {
        add_failure(batch, path, &error);
        return;
    }
    if (is_explicit || is_convertible(batch, &binary)) {
        struct task task = {
            .input = string_copy(path),
            .member = member,
            .id = binary.id,
            .is_explicit = is_explicit,
            .has_dwarf = object_file_has_dwarf(&binary),
            .debug_only = binary.debug_only,
            .is_gsym = binary.format == &gsym_format,
            .lacks_build_id = !binary.id.size && binary.format == &elf_format &&
                              binary.type != BINARY_RELOCATABLE,
        };
        task.weight = binary.size * (task.has_dwarf ? 1 : DEBUG_FILE_RATIO);
        if (binary.universal)
            memcpy(task.arch, binary.arch, sizeof task.arch);
        task.output = choose_output(batch->options, &task);
        if (binary.is_unpacked && !binary.universal &&
            batch->unpacked_count < UNPACKED_INPUTS_MAX) {
            batch->unpacked_count++;
            task.unpacked = memory_copy(&binary, sizeof binary);
            binary = (struct object_file){.fd = -1};
        }
        VECTOR_PUSH(&batch->tasks, task);
    } else {
        batch->ignored++;
    }
    object_file_close(&binary);
}

static void add_index(struct batch *batch, const char *path)
{
    symdex_error library_error;
    symdex *index;
    if (symdex_open(path, nullptr, &library_error, &index) != SYMDEX_OK) {
        struct error error = {};
        error_set_from_library(&error, &library_error);
        add_failure(batch, path, &error);
        return;
    }
    const symdex_info *info = symdex_get_info(index);
    struct task task = {.input = string_copy(path), .is_explicit = true, .is_index = true};
    if (info->id_kind != SYMDEX_ID_HASHES)
        task.id = identity_create(info->id_kind, info->id, info->id_size);
    task.output = choose_output(batch->options, &task);
    VECTOR_PUSH(&batch->tasks, task);
    symdex_close(index);
}

static void reject_index(struct batch *batch, const char *path)
{
    struct error error = {};
    error_set(&error, ERROR_INVALID_ARGUMENT,
              "%s is a symdex index; to reduce or copy it, add -o FILE or --store DIR", path);
    add_failure(batch, path, &error);
}

/* ---- Archives ---- */

struct archive_entry {
    char *path;
    struct container_member member;
    const char *skip_reason;
};

struct archive_listing {
    struct batch *batch;
    const struct container_file *file;
    bool is_zip;
    VECTOR(struct archive_entry) entries;
};

static void add_skipped(struct batch *batch, const char *path, const char *reason)
{
    VECTOR_PUSH(&batch->tasks, (struct task){.input = string_copy(path),
                                             .outcome = OUTCOME_SKIPPED,
                                             .skip_reason = reason,
                                             .message = STRING_JOIN(path, ": ", reason)});
}

/* The members of a thin archive are files of their own. */
static bool list_member(void *context, const char *name, const struct container_member *member)
{
    struct archive_listing *listing = context;
    struct archive_entry entry = {.member = *member};
    enum file_kind kind = member_detect_kind(listing->file, member);
    if (member->encoding == MEMBER_UNSUPPORTED) {
        entry.skip_reason = "encrypted, or compressed by a method other than deflate";
    } else if (kind == FILE_ARCHIVE) {
        entry.skip_reason = "an archive within an archive";
    } else if (!file_kind_is_object(kind)) {
        listing->batch->ignored++;
        return false;
    } else if (strstr(name, "../") || name[strlen(name) - 1] == '/') {
        entry.skip_reason = "its name is not a safe path for an index";
    }
    entry.path = listing->is_zip ? STRING_JOIN(listing->file->path, ZIP_MEMBER_SEPARATOR, name)
                                 : STRING_JOIN(listing->file->path, "(", name, ")");
    VECTOR_PUSH(&listing->entries, entry);
    return false;
}

static int compare_entry_paths(const void *left, const void *right)
{
    return strcmp(((const struct archive_entry *)left)->path,
                  ((const struct archive_entry *)right)->path);
}

static void skip_ambiguous_entries(struct archive_entry *entries, size_t count)
{
    if (count > 0)
        qsort(entries, count, sizeof *entries, compare_entry_paths);
    for (size_t i = 1; i < count; i++)
        if (compare_entry_paths(&entries[i - 1], &entries[i]) == 0)
            entries[i - 1].skip_reason = entries[i].skip_reason =
                "another member has the same name";
}

/* Members are treated as the files of a tree are. */
static void add_archive(struct batch *batch, const struct container_file *file, bool is_zip,
                        bool is_explicit)
{
    struct error error = {};
    struct archive_listing listing = {.batch = batch, .file = file, .is_zip = is_zip};
    batch->has_tree = true;
    bool is_listed = container_visit_members(file, list_member, &listing, &error);
    if (is_listed && is_explicit && listing.entries.count == 0)
        error_set(&error, ERROR_NOT_FOUND, "%s is an archive that stores no object file",
                  file->path);
    if (is_explicit && error_is_set(&error)) {
        add_failure(batch, file->path, &error);
    } else if (!is_listed) {
        add_skipped(batch, file->path, "an unreadable archive; name it to see why");
    }
    skip_ambiguous_entries(listing.entries.items, listing.entries.count);
    VECTOR_FOR_EACH (entry, &listing.entries) {
        if (entry->skip_reason)
            add_skipped(batch, entry->path, entry->skip_reason);
        else
            add_slice(batch, entry->path, entry->member, batch->options->arch, false);
        free(entry->path);
    }
    VECTOR_FREE(&listing.entries);
}

/* ---- Operands ---- */

static void add_file(struct batch *batch, const char *path, bool is_explicit)
{
    struct error error = {};
    struct stat status;
    int fd = container_open_file(path, &error, &status);
    if (fd < 0) {
        add_failure(batch, path, &error);
        return;
    }
    const struct container_file file = {fd, (uint64_t)status.st_size, path};
    enum file_kind kind = container_detect_kind(&file);
    /* With one output, opening the archive fails with advice to name a member. */
    bool is_archive = (kind == FILE_ARCHIVE || kind == FILE_ZIP) && !batch->options->output &&
                      !path[container_get_file_path_size(path)] &&
                      strcmp(path, STANDARD_INPUT_PATH) != 0;
    if (is_archive)
        add_archive(batch, &file, kind == FILE_ZIP, is_explicit);
    close(fd);
    if (is_archive)
        return;

    char arches[BINARY_SLICES_MAX][BINARY_ARCH_SIZE];
    size_t slices =
        kind == FILE_MACHO && !batch->options->arch ? object_file_list_slices(path, arches) : 0;
    for (size_t i = 0; i < slices; i++)
        add_slice(batch, path, (struct container_member){}, arches[i], is_explicit);
    if (is_explicit && kind == FILE_INDEX && (batch->options->store || batch->options->output))
        add_index(batch, path);
    else if (is_explicit && kind == FILE_INDEX)
        reject_index(batch, path);
    else if (!is_explicit && !file_kind_is_object(kind))
        batch->ignored++;
    else if (slices == 0)
        add_slice(batch, path, (struct container_member){}, batch->options->arch, is_explicit);
}

/* ---- Trees ---- */

/* Symbolic links are skipped: a lookup through one finds its target's index. */
static bool add_entry(void *context, const struct directory_entry *entry)
{
    struct batch *batch = context;
    if (entry->kind == ENTRY_DIRECTORY && !is_bundle(entry->path))
        return true;
    if (entry->kind == ENTRY_UNREADABLE) {
        struct error error = {};
        errno = entry->system_error;
        error_set_errno(&error, "cannot read %s", entry->path);
        add_failure(batch, entry->path, &error);
    } else if (entry->kind != ENTRY_SYMLINK) {
        add_file(batch, entry->path, false);
    }
    return false;
}

void plan_add(struct batch *batch, const char *operand)
{
    struct error error = {};
    if (strcmp(operand, STANDARD_INPUT_PATH) == 0 && !batch->options->output &&
        !batch->options->store)
        error_set(&error, ERROR_INVALID_ARGUMENT,
                  "standard input has no sidecar; add -o FILE or --store DIR");
    if (error_is_set(&error) || !standard_input_capture(operand, &error)) {
        add_failure(batch, operand, &error);
        return;
    }
    if (!plan_is_tree(operand)) {
        add_file(batch, operand, true);
        return;
    }
    batch->has_tree = true;
    directory_walk(operand, add_entry, batch);
}

void plan_free(struct batch *batch)
{
    VECTOR_FOR_EACH (task, &batch->tasks) {
        if (task->unpacked)
            object_file_close(task->unpacked);
        free(task->unpacked);
        free(task->input);
        free(task->output);
        free(task->message);
    }
    VECTOR_FREE(&batch->tasks);
}
