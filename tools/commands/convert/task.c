#include "tools/commands/convert/task_state.h"

#include "convert/container/container.h"
#include "convert/reduce/reduce.h"
#include "format/index/layout.h"
#include "format/object/identity.h"
#include "format/support/text.h"
#include "tools/commands/convert/debug_inputs.h"
#include "tools/commands/convert/source_stamp.h"
#include "tools/print/gsym/gsym.h"
#include "tools/support/library_error.h"
#include "tools/support/progress.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- Writing ---- */

/* The sidecar of `base.apk!/lib/libx.so` is in the directory `base.apk!/lib`. */
static bool has_member_directory(const struct task_state *state)
{
    const char *input = state->task->input;
    return !state->options->output && !state->options->store &&
           strchr(input + container_get_file_path_size(input), '/');
}

/* Its directory is created only when there is an index to put there. */
static bool create_member_sidecar(struct task_state *state)
{
    const char *input = state->task->input;
    char *archive = string_copy_prefix(input, container_get_file_path_size(input));
    char *directory = path_copy_directory(archive);
    bool ok = path_check_replaceable(state->task->output, input, &state->error) &&
              atomic_file_create(state->task->output, directory, DEFFILEMODE, &state->error,
                                 &state->file);
    free(directory);
    free(archive);
    return ok;
}

static bool open_output(struct task_state *state)
{
    const struct batch_options *options = state->options;
    const char *output = state->task->output;
    bool may_replace_input = options->force && state->task->is_index;
    const char *input = may_replace_input ? "" : state->task->input;
    if (options->gsym && !options->force && !path_check_not_index(output, &state->error))
        return false;
    bool ok;
    if (options->output)
        ok = atomic_file_open(output, input, &state->error, &state->file);
    else if (has_member_directory(state))
        ok = create_member_sidecar(state);
    else
        ok = (options->store ? directory_create(options->store, ACCESSPERMS, &state->error)
                             : path_check_replaceable(output, input, &state->error)) &&
             atomic_file_create(output, options->store, DEFFILEMODE, &state->error, &state->file);
    atomic_file_limit_access(&state->file, &state->input_status);
    return ok;
}

/* An index that has just been written to a descriptor. */
struct mapped_index {
    void *bytes;
    size_t size;
    symdex *index;
};

static bool open_index_bytes(struct task_state *state, const void *bytes, size_t size,
                             symdex **index)
{
    symdex_error library_error;
    return symdex_open_memory(bytes, size, nullptr, &library_error, index) == SYMDEX_OK ||
           error_set(&state->error, ERROR_INVALID_ARGUMENT, "%s: %s", state->task->input,
                     library_error.message);
}

/* Call unmap_index even after a failure. */
static bool map_index(struct task_state *state, int fd, struct mapped_index *mapped)
{
    size_t size = (size_t)state->report.size;
    *mapped =
        (struct mapped_index){mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0), size, nullptr};
    if (mapped->bytes == MAP_FAILED)
        return error_set_errno(&state->error, "cannot hold the index of %s", state->task->input);
    return open_index_bytes(state, mapped->bytes, size, &mapped->index);
}

static void unmap_index(const struct mapped_index *mapped)
{
    symdex_close(mapped->index);
    if (mapped->bytes != MAP_FAILED)
        munmap(mapped->bytes, mapped->size);
}

/* An identical index is replaced too, so that the next run finds it newer than its input. */
static enum outcome commit_unless_kept(struct task_state *state)
{
    enum outcome outcome = OUTCOME_PENDING;
    if (existing_needs_check_after(state)) {
        struct mapped_index fresh;
        outcome = map_index(state, state->file.fd, &fresh)
                      ? existing_check_after(state, fresh.index)
                      : OUTCOME_FAILED;
        unmap_index(&fresh);
    }
    if (outcome == OUTCOME_FAILED || outcome == OUTCOME_KEPT)
        return outcome;
    if (!atomic_file_commit(&state->file, &state->error))
        return OUTCOME_FAILED;
    return outcome == OUTCOME_PENDING ? OUTCOME_CONVERTED : outcome;
}

/* In a store, a lock keeps a more detailed index from being written between the comparison and the
 * rename. */
static enum outcome commit_output(struct task_state *state)
{
    if (!state->options->store && !has_member_directory(state))
        return commit_unless_kept(state);
    enum outcome outcome = OUTCOME_FAILED;
    char *directory = path_copy_directory(state->task->output);
    if (directory_create(directory, ACCESSPERMS, &state->error)) {
        int lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (lock >= 0)
            flock(lock, LOCK_EX);
        outcome = commit_unless_kept(state);
        if (lock >= 0)
            close(lock);
    }
    free(directory);
    return outcome;
}

static bool write_gsym(struct task_state *state, const symdex *index)
{
    return gsym_write(index, state->file.fd, state->task->output, &state->error,
                      &state->report.size);
}

static bool write_output(struct task_state *state)
{
    bool gsym = state->options->gsym;
    int fd = gsym ? memfd_create("symdex", MFD_CLOEXEC) : state->file.fd;
    if (fd < 0)
        return error_set_errno(&state->error, "cannot hold the index of %s", state->task->input);
    bool ok = convert_and_limit_access(&state->binary, &state->convert_options, fd, &state->file,
                                       &state->error, &state->report);
    if (ok && gsym) {
        struct mapped_index mapped;
        ok = map_index(state, fd, &mapped) && write_gsym(state, mapped.index);
        unmap_index(&mapped);
    }
    if (gsym)
        close(fd);
    return ok;
}

static bool write_index_bytes(struct task_state *state, const void *bytes, size_t size)
{
    state->report.size = size;
    if (!state->options->gsym)
        return atomic_file_write(&state->file, bytes, size, &state->error);
    symdex *index = nullptr;
    bool ok = open_index_bytes(state, bytes, size, &index) && write_gsym(state, index);
    symdex_close(index);
    return ok;
}

/* ---- Tasks ---- */

static enum outcome reject_without_build_id(struct task_state *state)
{
    error_set(&state->error, ERROR_NOT_FOUND,
              "%s has no build ID, by which a store would file it; link it with -Wl,--build-id",
              state->task->input);
    bool may_have_dwarf = state->task->has_dwarf || state->task->is_explicit ||
                          object_file_find_section(&state->binary, ".gnu_debuglink");
    return may_have_dwarf ? OUTCOME_FAILED : OUTCOME_SKIPPED;
}

/* Reduces the index at `path`, or copies it if the options would change nothing. */
static enum outcome reduce_file(struct task_state *state, const char *path)
{
    symdex_error library_error;
    symdex *index;
    if (open_verified_index(path, &library_error, &index) != SYMDEX_OK) {
        error_set_from_library(&state->error, &library_error);
        return OUTCOME_FAILED;
    }
    const symdex_info *info = symdex_get_info(index);
    state->report = (struct convert_report){.missing = info->missing};
    state->input_detail = info->detail;
    struct convert_options options = state->convert_options;
    if (!state->options->has_detail || !state->task->is_index)
        options.detail = MAX(options.detail, state->input_detail);
    struct stored_index stored = {info->data, info->size, path};
    byte_vector reduced = {};
    bool ok = true;
    /* An earlier release left paths in the names of an index of functions. */
    if (options.detail != info->detail || options.prefix_map_count ||
        state->convert_options.detail == DETAIL_FUNCTIONS) {
        ok = reduce_index(stored, &options, &state->error, &reduced);
        stored = (struct stored_index){reduced.items, reduced.count, path};
    }
    ok = ok && open_output(state) && write_index_bytes(state, stored.bytes, stored.size);
    free(reduced.items);
    symdex_close(index);
    return ok ? commit_output(state) : OUTCOME_FAILED;
}

/* Skipping leaves the output in place, which must not hold what the options exclude. */
static enum outcome skip_binary(struct task_state *state)
{
    if (!existing_reveals_paths(state))
        return OUTCOME_SKIPPED;
    state->error = (struct error){};
    if (!state->options->force || state->options->gsym)
        return existing_reject_paths(state);
    atomic_file_close(&state->file);
    return reduce_file(state, state->task->output);
}

static enum outcome convert_binary(struct task_state *state)
{
    enum outcome outcome = existing_check_before(state);
    if (outcome != OUTCOME_PENDING)
        return outcome;
    if (!open_output(state))
        return OUTCOME_FAILED;
    if (!write_output(state)) {
        bool has_none = state->report.missing == SYMDEX_MISSING_DWARF && !state->report.unusable;
        return has_none && !state->task->is_explicit ? skip_binary(state) : OUTCOME_FAILED;
    }
    if (state->options->store) {
        struct debug_inputs inputs = debug_inputs_find(&state->binary, &state->convert_options);
        source_stamp_write(state->file.fd, &state->input_status, &inputs);
    }
    return commit_output(state);
}

static enum outcome execute_task(struct task_state *state)
{
    const struct task *task = state->task;
    if (!task->is_index && !plan_open_input(task, task->arch, &state->error, &state->binary))
        return OUTCOME_FAILED;
    if (!task->is_index && !identity_is_build(&state->binary.id, &task->id)) {
        error_set(&state->error, ERROR_INVALID_ARGUMENT,
                  "%s was replaced while it waited to be converted", task->input);
        return OUTCOME_FAILED;
    }
    if (!task->output)
        return reject_without_build_id(state);
    if (task->is_index ? stat(task->input, &state->input_status) != 0
                       : !object_file_get_status(&state->binary, &state->input_status)) {
        error_set_errno(&state->error, "cannot read %s", task->input);
        return OUTCOME_FAILED;
    }
    return task->is_index ? reduce_file(state, task->input) : convert_binary(state);
}

void task_run(const struct task *task, const struct batch_options *options,
              const struct convert_options *convert_options, struct task_result *result)
{
    double start = clock_get_seconds();
    struct task_state state = {.task = task,
                               .options = options,
                               .convert_options = *convert_options,
                               .binary = {.fd = -1},
                               .file = {.fd = -1}};
    if (task->debug_file)
        state.convert_options.debug_file = task->debug_file;
    enum outcome outcome = execute_task(&state);
    atomic_file_close(&state.file);
    object_file_close(&state.binary);

    if (outcome == OUTCOME_FAILED || outcome == OUTCOME_SKIPPED) {
        error_copy(&result->message, &state.error);
    } else {
        if (outcome == OUTCOME_CONVERTED && error_is_set(&state.report.incomplete_reason))
            error_copy(&result->message, &state.report.incomplete_reason);
        if (state.paths_may_differ)
            error_set(&result->message, ERROR_INVALID_ARGUMENT,
                      "%s was kept, and may have other source paths than you asked for, because "
                      "of --prefix-map; --force replaces it",
                      task->output);
        result->size = state.report.size;
        result->missing = state.report.missing & ~SYMDEX_MISSING_SUBSTITUTED;
    }
    result->seconds = clock_get_seconds() - start;
    result->outcome = outcome;
}
