#include "tools/symbolizer/candidate_list.h"

#include "convert/container/container.h"
#include "format/object/elf/soname.h"
#include "format/support/text.h"
#include "query/symdex.h"
#include "tools/support/directory_walk.h"

#include <fcntl.h>

#include <unistd.h>

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool file_is_newer(const char *path, struct timespec time)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    return status.st_mtim.tv_sec != time.tv_sec ? status.st_mtim.tv_sec > time.tv_sec
                                                : status.st_mtim.tv_nsec > time.tv_nsec;
}

bool paths_are_same_file(const char *left, const char *right)
{
    struct stat first;
    struct stat second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void read_index_id(const char *path, struct identity *id)
{
    symdex *index;
    if (symdex_open(path, nullptr, nullptr, &index) != SYMDEX_OK)
        return;
    const symdex_info *info = symdex_get_info(index);
    if (info->id_kind != SYMDEX_ID_HASHES && info->id_size <= sizeof id->bytes) {
        id->size = (uint8_t)info->id_size;
        memcpy(id->bytes, info->id, info->id_size);
    }
    symdex_close(index);
}

bool file_read_build_id(const char *path, const char *arch, char text[ID_TEXT_SIZE])
{
    text[0] = '\0';
    /* A log may name anything, and merely opening a device or a pipe has effects. */
    char *file_path = string_copy_prefix(path, container_get_file_path_size(path));
    bool is_member = strcmp(file_path, path) != 0;
    int descriptor = file_is_regular(file_path) ? open(file_path, O_RDONLY | O_CLOEXEC) : -1;
    free(file_path);
    if (descriptor < 0)
        return false;
    struct stat status = {};
    fstat(descriptor, &status);
    enum file_kind kind =
        container_detect_kind(&(struct container_file){descriptor, (uint64_t)status.st_size, path});
    close(descriptor);

    struct error error = {};
    struct object_file binary = {};
    if (kind == FILE_INDEX) {
        read_index_id(path, &binary.id);
        identity_format_hex(&binary.id, text);
    } else if ((is_member || file_kind_is_object(kind)) &&
               container_open_object(path, arch, &error, &binary)) {
        identity_format_hex(&binary.id, text);
        object_file_close(&binary);
        return true;
    }
    return kind == FILE_INDEX || file_kind_is_object(kind);
}

bool file_is_zip(const char *path)
{
    int descriptor = file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    bool is_zip = file_detect_kind(descriptor) == FILE_ZIP;
    close(descriptor);
    return is_zip;
}

const char *candidate_list_find_named(const struct candidate_list *candidate_list, const char *name)
{
    const char *found = nullptr;
    size_t match_count = 0;
    VECTOR_FOR_EACH (file, &candidate_list->files) {
        if (strcmp(path_get_name(file->path), name) != 0)
            continue;
        if (file->named)
            return file->path;
        found = file->path;
        match_count++;
    }
    return match_count == 1 ? found : nullptr;
}

static bool add_entry(void *context, const struct directory_entry *entry)
{
    struct candidate_list *list = context;
    if (entry->kind == ENTRY_FILE || entry->kind == ENTRY_SYMLINK)
        VECTOR_PUSH(&list->files, (struct candidate_file){.path = string_copy(entry->path),
                                                          .named = entry->is_root});
    return true;
}

void candidate_list_add(struct candidate_list *candidate_list, const char *path)
{
    if (path[container_get_file_path_size(path)])
        VECTOR_PUSH(&candidate_list->files,
                    (struct candidate_file){.path = string_copy(path), .named = true});
    else
        directory_walk(path, add_entry, candidate_list);
}

void candidate_list_deinit(struct candidate_list *candidate_list)
{
    VECTOR_FOR_EACH (file, &candidate_list->files) {
        free(file->path);
        free(file->build_id);
        free(file->soname);
    }
    VECTOR_FREE(&candidate_list->files);
}

static bool probe_candidate(struct candidate_file *file, const char *arch)
{
    if (!file->build_id) {
        char text[ID_TEXT_SIZE];
        file->unusable = !file_read_build_id(file->path, arch, text);
        file->build_id = string_copy(text);
    }
    return !file->unusable;
}

enum name_match {
    NAME_DIFFERENT,
    NAME_INDEX_SONAME,
    NAME_BINARY_SONAME, /* libz.so.1.3 for libz.so.1 */
    NAME_VARIANT,       /* app.unstripped, vmlinux-6.1.0, libz.so for libz.so.1 */
    NAME_SIDECAR,       /* app.debug, app.symdex */
    NAME_EXACT,
    NAME_MATCH_COUNT
};

static enum name_match match_name(const char *name, const struct candidate_file *file)
{
    /* The kernel writes a module's hyphens as underscores. */
    bool is_module = strstr(name, ".ko") != nullptr;
    const char *copy = path_get_name(file->path);
    size_t same = 0;
    while (name[same] &&
           (name[same] == copy[same] || (is_module && name[same] == '_' && copy[same] == '-')))
        same++;
    const char *rest = copy + same;
    if (name[same]) {
        bool unversioned = !*rest && name[same] == '.' && strstr(copy, ".so");
        return unversioned && file->named ? NAME_VARIANT : NAME_DIFFERENT;
    }
    if (!*rest)
        return NAME_EXACT;
    if (strcmp(rest, ".symdex") == 0 || strcmp(rest, ".debug") == 0)
        return NAME_SIDECAR;
    if (strcmp(rest, ".xz") == 0 || strcmp(rest, ".zst") == 0 || strcmp(rest, ".gz") == 0)
        return NAME_VARIANT;
    bool is_release = *rest == '-' && strcmp(name, "vmlinux") == 0;
    return is_release || (file->named && *rest == '.') ? NAME_VARIANT : NAME_DIFFERENT;
}

static char *read_soname(const char *path)
{
    struct object_file binary;
    if (object_file_open(path, nullptr, &(struct error){}, &binary)) {
        char soname[SONAME_SIZE];
        elf_read_soname(&binary, &(struct error){}, soname);
        object_file_close(&binary);
        return string_copy(soname);
    }
    symdex *index;
    bool is_open = symdex_open(path, nullptr, nullptr, &index) == SYMDEX_OK;
    char *soname = string_copy(is_open ? symdex_get_info(index)->soname : "");
    symdex_close(index);
    return soname;
}

/* Of a directory's files, opens only those that are named as libraries or indexes are. */
static enum name_match match_soname(const char *name, struct candidate_file *file)
{
    const char *file_name = path_get_name(file->path);
    bool is_index = strstr(file_name, ".symdex") != nullptr;
    if (!strstr(name, ".so") || !(file->named || is_index || strstr(file_name, ".so")))
        return NAME_DIFFERENT;
    if (!file->soname)
        file->soname = file_is_regular(file->path) ? read_soname(file->path) : string_copy("");
    if (strcmp(name, file->soname) != 0)
        return NAME_DIFFERENT;
    return is_index ? NAME_INDEX_SONAME : NAME_BINARY_SONAME;
}

/* How many of the directories just above two files have the same names: lib64/ rather than lib/. */
static unsigned count_common_directories(const char *left, const char *right)
{
    const char *first = path_get_name(left);
    const char *second = path_get_name(right);
    unsigned slashes = 0;
    for (; first > left && second > right && first[-1] == second[-1]; first--, second--)
        slashes += first[-1] == '/';
    return slashes > 0 ? slashes - 1 : 0;
}

/* Higher is better, and 0 is no copy at all. */
static unsigned rank_candidate(struct candidate_file *file, const struct module_request *request)
{
    enum name_match name_match = match_name(path_get_name(request->path), file);
    if (name_match == NAME_DIFFERENT && request->name)
        name_match = match_name(request->name, file);
    if (name_match == NAME_DIFFERENT)
        name_match = match_soname(path_get_name(request->path), file);
    bool may_be_renamed = request->build_id && (file->named || request->is_unnamed);
    if ((name_match == NAME_DIFFERENT && !may_be_renamed) || !probe_candidate(file, request->arch))
        return 0;
    if (request->build_id && strcmp(request->build_id, file->build_id) != 0)
        return 0;
    return 1 + name_match + NAME_MATCH_COUNT * count_common_directories(request->path, file->path) +
           (file->named ? 1U << 16 : 0);
}

/* The file itself, or an index or a debug file of its build that merely lies beside it. */
static bool is_file_or_sidecar(const struct candidate_file *file, const char *path)
{
    if (paths_are_same_file(path, file->path))
        return true;
    const char *suffix = strrchr(file->path, '.');
    if (file->named || !suffix)
        return false;
    char *stem = string_copy_prefix(file->path, (size_t)(suffix - file->path));
    char id[ID_TEXT_SIZE];
    bool same = paths_are_same_file(path, stem) && file_read_build_id(path, nullptr, id) &&
                strcmp(id, file->build_id) == 0;
    free(stem);
    return same;
}

const char *candidate_list_select(struct candidate_list *candidate_list,
                                  const struct module_request *request, const char *excluded,
                                  struct error *error)
{
    const struct candidate_file *best = nullptr;
    const struct candidate_file *conflicting = nullptr;
    unsigned best_rank = 0;
    VECTOR_FOR_EACH (file, &candidate_list->files) {
        unsigned rank = rank_candidate(file, request);
        if (rank == 0 || rank < best_rank || (excluded && is_file_or_sidecar(file, excluded)))
            continue;
        if (rank > best_rank) {
            best = file;
            best_rank = rank;
            conflicting = nullptr;
        } else if (*file->build_id ? strcmp(file->build_id, best->build_id) != 0
                                   : !paths_are_same_file(file->path, best->path)) {
            conflicting = file;
        }
    }
    if (!conflicting)
        return best ? best->path : nullptr;
    error_set(error, ERROR_INVALID_ARGUMENT, "%s may be %s or %s; name the right one with -e",
              request->path, best->path, conflicting->path);
    return nullptr;
}
