#include "convert/extract/dwarf/split.h"

#include "convert/debug_files/debug_files.h"
#include "convert/debug_files/search.h"
#include "convert/extract/dwarf/info_pass.h"
#include "convert/extract/dwarf/package.h"
#include "convert/model/paths.h"
#include "format/index/layout.h"
#include "format/support/text.h"

#include <inttypes.h>
#include <md5.h>
#include <stdio.h>

struct split_reader {
    struct dwarf_state *state;
    struct error package_rejection;
    struct timespec link_time;
};

struct dwo_search {
    const struct split_reader *reader;
    struct skeleton *skeleton;
    struct debug_file_search search;
};

static struct timespec get_link_time(const struct dwarf_state *state)
{
    struct stat status = {};
    fstat(state->files[DWARF_FILE_MAIN].object->fd, &status);
    return status.st_mtim;
}

static bool is_later(struct timespec left, struct timespec right)
{
    return left.tv_sec != right.tv_sec ? left.tv_sec > right.tv_sec : left.tv_nsec > right.tv_nsec;
}

static struct skeleton *match_skeleton(void *context, uint64_t dwo_id)
{
    struct skeleton *skeleton = context;
    return dwo_id == skeleton->dwo_id && !skeleton->is_found ? skeleton : nullptr;
}

static void note_if_newer(const struct dwo_search *search, const struct dwarf_file *file)
{
    static const char producer[] = "clang version";
    struct dwarf_state *state = search->reader->state;
    uint32_t table = search->skeleton->context.table;
    struct stat status;
    if (!table || fstat(file->object->fd, &status) != 0 ||
        !is_later(status.st_mtim, search->reader->link_time))
        return;
    struct window window = {};
    struct cursor strings = section_data_peek(&file->sections[SECTION_STR], &window, 0,
                                              file->sections[SECTION_STR].size);
    bool is_from_clang =
        memmem(strings.at, cursor_get_remaining(&strings), producer, sizeof producer - 1);
    VECTOR_FREE(&window.bytes);
    HOLD_MUTEX(&state->mutex);
    state->tables.items[table - 1].newer_dwo_id = is_from_clang ? search->skeleton->dwo_id : 0;
}

/* Only reading a `.dwo` shows whether it has the skeleton's unit. */
static bool read_dwo(void *context, const struct object_file *object, struct error *reason)
{
    const struct dwo_search *search = context;
    struct dwarf_state *state = search->reader->state;
    struct skeleton *skeleton = search->skeleton;
    if (intern_table_find_u64(&state->conversion->stale_dwo_ids, skeleton->dwo_id))
        return error_set(reason, ERROR_MISMATCH,
                         "%s was compiled after the link, from changed source files", object->path);
    struct dwarf_file file = {.object = object,
                              .kind = DWARF_FILE_DWO,
                              .reference_space = skeleton->reference_space,
                              .main = &state->files[DWARF_FILE_MAIN]};
    struct info_pass pass = {.state = state,
                             .file = &file,
                             .jobs = 1,
                             .find_skeleton = match_skeleton,
                             .context = skeleton};
    /* Each type unit may have a section of its own. They come first. */
    size_t count = dwarf_state_open_sections(state, &file, 1) ? object->section_count : 0;
    for (; count > 0 && !skeleton->is_found; count--) {
        pass.section = &object->sections[count - 1];
        if (pass.section->stored && section_is_dwarf(pass.section, "info.dwo"))
            info_pass_run(&pass);
    }
    if (skeleton->is_found)
        note_if_newer(search, &file);
    dwarf_file_close_sections(&file);
    return skeleton->is_found || conversion_has_failed(state->conversion) ||
           error_set(reason, ERROR_MISMATCH, "%s is from another build", object->path);
}

static bool try_dwo(void *context, const char *path)
{
    struct dwo_search *search = context;
    conversion_observe_split_path(search->reader->state->conversion, path);
    return debug_file_search_try_path(&search->search, path);
}

static void find_dwo(void *context, size_t index)
{
    const struct split_reader *reader = context;
    struct dwarf_state *state = reader->state;
    struct skeleton *skeleton = &state->skeletons.items[index];
    if (skeleton->is_found || conversion_has_failed(state->conversion))
        return;
    const struct model *model = state->model;
    const char *name = string_resolver_get(&model->resolver, skeleton->dwo_name).text;
    const char *directory = string_resolver_get(&model->resolver, skeleton->build_directory).text;
    struct object_file file;
    struct dwo_search search = {reader,
                                skeleton,
                                {.owner = model->binary,
                                 .may_be_owner = true,
                                 .validate_candidate = read_dwo,
                                 .context = &search,
                                 .found = &file}};
    if (debug_files_visit_dwo(model->binary, state->files[DWARF_FILE_MAIN].object, directory, name,
                              try_dwo, &search)) {
        object_file_close(&file);
    } else {
        struct error reason = {};
        char *summary = STRING_JOIN("its split DWARF in ", name, " is missing");
        error_copy(&search.search.rejection_reason, &reader->package_rejection);
        debug_file_search_set_error(&search.search, summary,
                                    "put it or a .dwp beside the binary, or give --dwp", &reason);
        memory_free(summary);
        conversion_report_missing(state->conversion, MISSING_SPLIT, &reason);
    }
    debug_file_search_free(&search.search);
}

static int compare_ranks(const void *left, const void *right)
{
    return COMPARE(((const struct skeleton *)left)->context.rank,
                   ((const struct skeleton *)right)->context.rank);
}

/* Units that share a file may refer to each other, so each file is one reference space. */
static void assign_reference_spaces(struct dwarf_state *state)
{
    struct string_resolver *resolver = &state->model->resolver;
    VECTOR_FOR_EACH (skeleton, &state->skeletons) {
        string_resolver_request(resolver, skeleton->dwo_name);
        string_resolver_request(resolver, skeleton->build_directory);
    }
    string_resolver_read(resolver, &state->model->strings);
    struct intern_table files = {};
    VECTOR_FOR_EACH (skeleton, &state->skeletons) {
        const char *const key[] = {string_resolver_get(resolver, skeleton->dwo_name).text,
                                   string_resolver_get(resolver, skeleton->build_directory).text};
        skeleton->reference_space = get_reference_space(DWARF_FILE_DWO) +
                                    intern_table_add(&files, (const void *)key, sizeof key);
    }
    intern_table_free(&files);
}

void read_split_units(struct dwarf_state *state)
{
    struct split_reader reader = {.state = state, .link_time = get_link_time(state)};
    qsort(state->skeletons.items, state->skeletons.count, sizeof(struct skeleton), compare_ranks);
    assign_reference_spaces(state);
    read_package(state, &reader.package_rejection);
    parallel_for(state->conversion->jobs, state->skeletons.count, find_dwo, &reader);
}

/* Only a file that was written after the link can differ from the one that was compiled. Without a
 * digest, that is all there is to go by. */
static bool has_source_changed(const char *path, uint64_t digest, struct timespec link_time)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !is_later(status.st_mtim, link_time))
        return false;
    char actual[MD5_DIGEST_STRING_LENGTH];
    char expected[MD5_DIGEST_STRING_LENGTH];
    snprintf(expected, sizeof expected, "%016" PRIx64, __builtin_bswap64(digest));
    return !digest || (MD5File(path, actual) && strncmp(actual, expected, strlen(expected)) != 0);
}

void find_stale_dwo_files(struct dwarf_state *state)
{
    enum : uint8_t { SOURCE_UNCHECKED, SOURCE_UNCHANGED, SOURCE_CHANGED };
    const struct source_files *files = &state->model->source_files;
    struct timespec link_time = get_link_time(state);
    uint8_t *statuses = ALLOCATE_ZEROED(uint8_t, (size_t)files->files.count + 1);
    byte_vector path = {};
    for (size_t i = 0; i < state->tables.count; i++) {
        uint64_t dwo_id = state->tables.items[i].newer_dwo_id;
        for (size_t index = 0; dwo_id && index < files->tables.items[i].file_count; index++) {
            uint32_t id = files->tables.items[i].file_ids[index];
            if (statuses[id] == SOURCE_UNCHECKED && source_files_is_used(files, id)) {
                model_join_path(state->model, id, &path);
                statuses[id] = has_source_changed((const char *)path.items,
                                                  source_files_get(files, id).digest, link_time)
                                   ? SOURCE_CHANGED
                                   : SOURCE_UNCHANGED;
            }
            if (statuses[id] == SOURCE_CHANGED)
                intern_table_add_u64(&state->conversion->stale_dwo_ids, dwo_id);
        }
    }
    VECTOR_FREE(&path);
    memory_free(statuses);
}
