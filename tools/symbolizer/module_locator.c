#include "tools/symbolizer/module_locator.h"

#include "convert/container/container.h"
#include "format/object/debug_file_paths.h"
#include "format/support/hints.h"
#include "format/support/intern_table.h"
#include "format/support/memory.h"
#include "format/support/text.h"
#include "tools/support/output.h"
#include "tools/support/progress.h"
#include "tools/symbolizer/candidate_list.h"
#include "tools/symbolizer/module_set.h"
#include "tools/symbolizer/retry.h"

#include <fcntl.h>

#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A log may name any number of modules. Past this many, the cache of locations is cleared. */
enum { LOCATIONS_MAX = 4096 };

/* The least ratio of the interval between two scans of the roots to the duration of one. */
static constexpr double SCAN_INTERVAL_RATIO = 10;

struct module_location {
    char *file;    /* nullptr if only the build ID can find the module */
    char *failure; /* nullptr until something has failed */
    enum error_code failure_code;
    bool is_found_by_path;
    bool is_searchable;  /* `file` or the build ID can lead to an index */
    char *build_id;      /* set only while the open index is a reduced one */
    unsigned scan_count; /* the locator's, when `file` was chosen */
};

struct module_locator {
    char *sysroot;
    VECTOR(const char *) roots; /* of `candidate_list` */
    struct retry_timer scan_timer;
    unsigned scan_count;
    struct candidate_list candidate_list;
    char *directory; /* the last module_request.directory, whose files are in `directory_candidates`
                      */
    struct candidate_list directory_candidates;
    struct resolve_options resolve;
    char *debug_directories;
    struct module_set *modules;
    struct intern_table keys;
    VECTOR(struct module_location) locations; /* by index in `keys` */
    struct output key;
};

static void clear_locations(struct module_locator *locator)
{
    VECTOR_FOR_EACH (location, &locator->locations) {
        free(location->file);
        free(location->build_id);
        free(location->failure);
    }
    VECTOR_FREE(&locator->locations);
    intern_table_free(&locator->keys);
    locator->keys = (struct intern_table){};
}

/* The other machine's absolute links must not lead to this machine's files. */
static int open_in_root(int root, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    return (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

static char *resolve_in_root(const char *root, const char *path)
{
    int directory = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return nullptr;
    int file = open_in_root(directory, path);
    close(directory);
    if (file < 0)
        return nullptr;
    char *link = string_format("/proc/self/fd/%d", file);
    char *found = realpath(link, nullptr);
    free(link);
    close(file);
    return found;
}

/* Where the other machine's path is on this one, or nullptr. */
static char *resolve_local_path(const struct module_locator *locator, const char *path,
                                const char *suffix)
{
    char *full_path = STRING_JOIN(path, suffix);
    if (!locator->sysroot)
        return full_path;
    char *found = resolve_in_root(locator->sysroot, full_path);
    const char *member = found ? nullptr : strstr(full_path, ZIP_MEMBER_SEPARATOR);
    if (member) {
        char *archive = string_copy_prefix(full_path, (size_t)(member - full_path));
        found = resolve_in_root(locator->sysroot, archive);
        if (found)
            STRING_APPEND(&found, member);
        free(archive);
    }
    free(full_path);
    return found;
}

static char *select_candidate(struct candidate_list *candidate_list,
                              const struct module_request *request, const char *excluded,
                              struct error *error)
{
    const char *path = candidate_list_select(candidate_list, request, excluded, error);
    return path ? string_copy(path) : nullptr;
}

static char *select_in_directory(struct module_locator *locator,
                                 const struct module_request *request, struct error *error)
{
    if (!locator->directory || strcmp(locator->directory, request->directory) != 0) {
        free(locator->directory);
        locator->directory = string_copy(request->directory);
        candidate_list_deinit(&locator->directory_candidates);
        char *directory = resolve_local_path(locator, request->directory, "");
        if (directory)
            candidate_list_add(&locator->directory_candidates, directory);
        free(directory);
    }
    return select_candidate(&locator->directory_candidates, request, nullptr, error);
}

/* The module's own path plus `suffix`, if that file is of the requested build. Otherwise nullptr.
 */
static char *try_own_path(const struct module_locator *locator,
                          const struct module_request *request, const char *suffix)
{
    char *path = resolve_local_path(locator, request->path, suffix);
    char id[ID_TEXT_SIZE];
    if (path && file_read_build_id(path, request->arch, id) &&
        (!request->build_id || strcmp(id, request->build_id) == 0))
        return path;
    free(path);
    return nullptr;
}

static char *choose_file(struct module_locator *locator, const struct module_request *request,
                         struct error *error, bool *is_found_by_path)
{
    if (request->original && !request->build_id)
        return string_copy(
            request->original); /* nothing could show that a copy is the same build */
    char *successor = request->stale ? resolve_local_path(locator, request->path, "") : nullptr;
    char *file = select_candidate(&locator->candidate_list, request, successor, error);
    free(successor);
    if (file || error_is_set(error))
        return file;
    if (request->stale) {
        error_set(error, ERROR_MISMATCH, "%s %s", request->path, request->stale);
        return nullptr;
    }
    file = try_own_path(locator, request, "");
    if (!file) /* a sidecar may outlive its binary */
        file = try_own_path(locator, request, ".symdex");
    *is_found_by_path = file && !request->build_id && !locator->sysroot;
    if (!file && request->original)
        file = string_copy(request->original);
    if (!file && request->directory)
        file = select_in_directory(locator, request, error);
    if (!file && !request->build_id)
        error_set(error, ERROR_NOT_FOUND,
                  "found no binary for %s; give -e a file of that name, or use --sysroot",
                  request->name ? request->name : request->path);
    return file;
}

static uint32_t intern_request(struct module_locator *locator, const struct module_request *request)
{
    const char *fields[] = {request->build_id, request->arch,  request->name, request->directory,
                            request->original, request->stale, request->path};
    locator->key.bytes.count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        if (fields[i])
            output_write_string(&locator->key, fields[i]);
        output_write_char(&locator->key, '\n');
    }
    const char *key = output_terminate(&locator->key);
    return intern_table_add_string(&locator->keys, key, locator->key.bytes.count);
}

static void locate_file(struct module_locator *locator, const struct module_request *request,
                        struct module_location *location)
{
    struct error error = {};
    location->file = choose_file(locator, request, &error, &location->is_found_by_path);
    location->is_searchable = !error_is_set(&error);
    location->failure_code = error.code;
    free(location->failure);
    location->failure = location->is_searchable ? nullptr : string_copy(error.message);
    location->scan_count = locator->scan_count;
}

static void scan_roots(struct module_locator *locator)
{
    double start = clock_get_seconds();
    candidate_list_deinit(&locator->candidate_list);
    VECTOR_FOR_EACH (root, &locator->roots)
        candidate_list_add(&locator->candidate_list, *root);
    locator->scan_count++;
    double end = clock_get_seconds();
    retry_timer_start(&locator->scan_timer);
    locator->scan_timer.deadline =
        MAX(locator->scan_timer.deadline, end + SCAN_INTERVAL_RATIO * (end - start));
}

/* Replaces location->file with the best candidate of the same build ID, if there is one. */
static void reselect_file(struct module_locator *locator, const struct module_request *request,
                          struct module_location *location)
{
    location->scan_count = locator->scan_count;
    if (!location->build_id)
        return;
    struct module_request same_build = *request;
    same_build.build_id = location->build_id;
    char *file =
        select_candidate(&locator->candidate_list, &same_build, nullptr, &(struct error){});
    if (!file)
        return;
    free(location->file);
    location->file = file;
}

static void retry_location(struct module_locator *locator, const struct module_request *request,
                           struct module_location *location)
{
    if (retry_timer_poll(&locator->scan_timer))
        scan_roots(locator);
    if (location->scan_count == locator->scan_count)
        return;
    if (location->file)
        reselect_file(locator, request, location);
    else
        locate_file(locator, request, location);
}

static struct module_location *find_location(struct module_locator *locator,
                                             const struct module_request *request)
{
    if (locator->locations.count > LOCATIONS_MAX)
        clear_locations(locator);
    uint32_t index = intern_request(locator, request);
    bool is_new = index >= locator->locations.count;
    while (locator->locations.count <= index)
        VECTOR_PUSH(&locator->locations, (struct module_location){});
    struct module_location *location = &locator->locations.items[index];
    if (is_new)
        locate_file(locator, request, location);
    if (!location->file || location->build_id)
        retry_location(locator, request, location);
    return location;
}

bool module_locator_has(struct module_locator *locator, const struct module_request *request)
{
    return find_location(locator, request)->file != nullptr;
}

char *module_locator_find_container(struct module_locator *locator,
                                    const struct module_request *request)
{
    if (request->original)
        return string_copy(request->original);
    const char *copy =
        candidate_list_find_named(&locator->candidate_list, path_get_name(request->path));
    if (copy)
        return string_copy(copy);
    return request->stale ? nullptr : resolve_local_path(locator, request->path, "");
}

static char *describe_failure(const struct module_request *request,
                              const struct module_location *location, const struct error *error)
{
    if (!location->file)
        return string_format("found no binary for %s with build ID %s; name it with -e",
                             request->path, request->build_id);
    return error_is_set(error) ? string_copy(error->message)
                               : string_format("%s cannot be read", location->file);
}

static void record_reduced_build(struct module_location *location, const struct module *module)
{
    const symdex_info *info = symdex_get_info(module->index);
    if (!retry_is_needed(module)) {
        free(location->build_id);
        location->build_id = nullptr;
    } else if (!location->build_id && info->id_kind != SYMDEX_ID_HASHES) {
        char hex[ID_TEXT_SIZE];
        struct identity id = identity_create(info->id_kind, info->id, info->id_size);
        location->build_id = string_copy(identity_format_hex(&id, hex));
    }
}

bool module_locator_open(struct module_locator *locator, const struct module_request *request,
                         struct module_address *site, struct error *error)
{
    struct module_location *location = find_location(locator, request);
    *site = (struct module_address){.path = request->path,
                                    .file = location->file ? location->file : "",
                                    .is_found_by_path = location->is_found_by_path};
    if (!location->is_searchable)
        return error_set(error, location->failure_code, "%s", location->failure);
    struct error open_error = {};
    struct module *module = module_set_open(locator->modules, location->file, request->build_id,
                                            request->arch, &open_error);
    if (!module) {
        if (!location->failure) {
            location->failure = describe_failure(request, location, &open_error);
            location->failure_code = error_is_set(&open_error) ? open_error.code : ERROR_NOT_FOUND;
        }
        return error_set(error, location->failure_code, "%s", location->failure);
    }
    record_reduced_build(location, module);
    site->module = module;
    site->index = module->index;
    return true;
}

static bool check_sysroot(const char *root, struct error *error)
{
    int directory = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return error_set_errno(error, "cannot open %s", root);
    int file = open_in_root(directory, "/");
    if (file < 0)
        error_set_errno(error, "cannot enter %s with openat2, which needs Linux 5.6", root);
    else
        close(file);
    close(directory);
    return file >= 0;
}

static bool check_options(const struct module_locator_options *options, struct error *error)
{
    struct stat status;
    char id[ID_TEXT_SIZE];
    for (size_t i = 0; i < options->binaries.count; i++) {
        const char *path = options->binaries.items[i];
        if (path[container_get_file_path_size(path)] && file_read_build_id(path, nullptr, id))
            continue;
        if (stat(path, &status) != 0 || access(path, R_OK) != 0)
            return error_set_errno(error, "cannot open %s", path);
        if (!S_ISDIR(status.st_mode) && !file_read_build_id(path, nullptr, id) &&
            !file_is_zip(path))
            return error_set(error, ERROR_WRONG_FORMAT, "%s is neither an index nor an object file",
                             path);
    }
    return !options->sysroot || check_sysroot(options->sysroot, error);
}

static void add_debug_directory(struct module_locator *locator, const char *prefix,
                                const char *suffix)
{
    const char *given = locator->resolve.debug_directories;
    char *joined = STRING_JOIN(given ? given : "", given ? ":" : "", prefix, suffix);
    free(locator->debug_directories);
    locator->resolve.debug_directories = locator->debug_directories = joined;
}

struct module_locator *module_locator_create(const struct module_locator_options *options,
                                             struct symbolizer *symbolizer, struct error *error)
{
    if (!check_options(options, error))
        return nullptr;
    struct module_locator *locator = memory_allocate_zeroed(1, sizeof *locator);
    for (size_t i = 0; i < options->binaries.count; i++)
        VECTOR_PUSH(&locator->roots, options->binaries.items[i]);
    scan_roots(locator);
    locator->resolve = symbolizer->options;
    if (options->sysroot) {
        locator->sysroot = string_copy(options->sysroot);
        add_debug_directory(locator, options->sysroot, SYSTEM_DEBUG_DIRECTORY);
    }
    if (options->debug_directory)
        add_debug_directory(locator, options->debug_directory, "");
    locator->modules = module_set_create(symbolizer, &locator->resolve);

    output_init(&locator->key, OUTPUT_MEMORY);
    return locator;
}

void module_locator_destroy(struct module_locator *locator)
{
    if (!locator)
        return;
    output_deinit(&locator->key);
    clear_locations(locator);
    module_set_destroy(locator->modules);
    candidate_list_deinit(&locator->directory_candidates);
    candidate_list_deinit(&locator->candidate_list);
    free(locator->debug_directories);
    free(locator->directory);
    VECTOR_FREE(&locator->roots);
    free(locator->sysroot);
    free(locator);
}
