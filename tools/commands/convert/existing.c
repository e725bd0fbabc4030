/* Decides whether the index that is already at a task's output is up to date, must be kept, or may
 * be replaced. */
#include "tools/commands/convert/task_state.h"

#include "convert/fingerprint.h"
#include "convert/reduce/reduce.h"
#include "format/index/header.h"
#include "format/index/sidecar.h"
#include "format/object/identity.h"
#include "format/support/timespec.h"
#include "query/locate/confirm.h"
#include "tools/commands/convert/content.h"
#include "tools/commands/convert/debug_inputs.h"
#include "tools/commands/convert/source_stamp.h"
#include "tools/support/library_error.h"

#include <unistd.h>

struct index_quality {
    unsigned detail, missing;
    bool lacks_offsets, has_maps;
};

static struct index_quality get_quality(const symdex *index)
{
    const symdex_info *info = symdex_get_info(index);
    return (struct index_quality){info->detail, info->missing,
                                  info->segment_count &&
                                      !(info->flags & SYMDEX_BINARY_FILE_OFFSETS),
                                  info->flags & SYMDEX_BINARY_PREFIX_MAPS};
}

static unsigned get_rank(struct index_quality quality)
{
    return (2 * index_get_detail_rank(quality.detail, quality.missing)) + !quality.lacks_offsets;
}

symdex_status open_verified_index(const char *path, symdex_error *library_error, symdex **index)
{
    *index = nullptr;
    /* For a binary, symdex_open would search for an index elsewhere. */
    struct error error = {};
    struct stat file_status;
    int fd = file_open(path, &error, &file_status);
    if (fd < 0)
        return public_error_from(&error, library_error);
    enum file_kind kind = file_detect_kind(fd);
    close(fd);
    if (kind != FILE_INDEX) {
        error_set(&error, ERROR_INVALID_ARGUMENT, "%s is not an index", path);
        return public_error_from(&error, library_error);
    }
    const symdex_options options = {.size = sizeof options, .flags = SYMDEX_OPEN_PRELOAD};
    symdex_status status = symdex_open(path, &options, library_error, index);
    if (status == SYMDEX_OK)
        status = symdex_verify(*index, library_error);
    if (status != SYMDEX_OK) {
        symdex_close(*index);
        *index = nullptr;
    }
    return status;
}

/* ---- Source paths ---- */

bool existing_reveals_paths(const struct task_state *state)
{
    const struct convert_options *requested = &state->convert_options;
    const char *output = state->task->output;
    struct stat status;
    if ((requested->detail != DETAIL_FUNCTIONS && !requested->prefix_map_count) ||
        stat(output, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    symdex *index;
    if (open_verified_index(output, nullptr, &index) != SYMDEX_OK)
        return true;
    const symdex_info *info = symdex_get_info(index);
    bool reveals =
        (requested->detail == DETAIL_FUNCTIONS && info->detail != SYMDEX_DETAIL_FUNCTIONS) ||
        reduce_would_change_paths((struct stored_index){info->data, info->size, output}, requested);
    symdex_close(index);
    return reveals;
}

enum outcome existing_reject_paths(struct task_state *state)
{
    bool gsym = state->options->gsym;
    error_set(
        &state->error, ERROR_INVALID_ARGUMENT,
        "%s may hold source paths that %s excludes, but is not replaced by the output of %s; %s",
        state->task->output,
        state->convert_options.detail == DETAIL_FUNCTIONS ? "--detail=functions" : "--prefix-map",
        state->task->input, gsym ? "remove it" : "copy it if you need it, then use --force");
    return OUTCOME_FAILED;
}

/* ---- Comparing ---- */

static void report_existing(struct task_state *state, const symdex *existing)
{
    state->report.size = symdex_get_info(existing)->size;
    state->report.missing = symdex_get_info(existing)->missing;
}

static enum outcome keep_existing(struct task_state *state, const symdex *existing)
{
    if (existing_reveals_paths(state))
        return existing_reject_paths(state);
    report_existing(state, existing);
    state->paths_may_differ =
        get_quality(existing).has_maps || state->convert_options.prefix_map_count;
    return OUTCOME_KEPT;
}

/* Outside a store, another program's index is that of the input's previous build. */
static enum outcome handle_mismatch(struct task_state *state, const char *mismatch)
{
    if (!state->options->store)
        return OUTCOME_PENDING;
    error_set(&state->error, ERROR_MISMATCH,
              "%s has the build ID of another program, whose index is %s (the %s differs); give "
              "each program its own build ID, or replace that index with --force",
              state->task->input, state->task->output, mismatch);
    return OUTCOME_FAILED;
}

/* Leaves `*existing` nullptr if the output is absent, damaged or unreadable. One that is unreadable
 * may be intact, so with `must_compare` that is a failure. */
static bool open_existing(struct task_state *state, bool must_compare, symdex **existing,
                          struct fingerprint *recorded)
{
    symdex_error library_error;
    struct stat file_status;
    symdex_status status = open_verified_index(state->task->output, &library_error, existing);
    bool unreadable = status == SYMDEX_UNSUPPORTED_VERSION ||
                      (status == SYMDEX_IO_ERROR && stat(state->task->output, &file_status) == 0 &&
                       S_ISREG(file_status.st_mode));
    if (status == SYMDEX_NO_MEMORY || (unreadable && must_compare))
        return error_set(&state->error, ERROR_INVALID_ARGUMENT,
                         "%s; only --force replaces an index that cannot be compared",
                         library_error.message);
    if (*existing && index_read_fingerprint(*existing, recorded) != SYMDEX_OK) {
        symdex_close(*existing);
        *existing = nullptr;
    }
    return true;
}

/* Tests st_ctim too, because `mv` and `cp -p` give new contents an old st_mtim. */
static bool is_current_for_source(const struct stat *output, const struct stat *source)
{
    return !(output->st_mode & ~source->st_mode & (S_IRGRP | S_IROTH)) &&
           timespec_is_before(source->st_mtim, output->st_mtim) &&
           timespec_is_before(source->st_ctim, output->st_mtim);
}

/* The fingerprint does not cover the DWARF, which can change under the same build ID and code. So
 * DWARF that may be newer than the output is converted, and the two indexes are compared. An entry
 * of a store may be from any other file, so it must also have these files' stamp. */
static bool is_file_current(const struct task_state *state)
{
    struct debug_inputs inputs = debug_inputs_find(&state->binary, &state->convert_options);
    if (!inputs.has_dwarf)
        return true;
    struct stat output;
    bool is_current =
        stat(state->task->output, &output) == 0 &&
        is_current_for_source(&output, &state->input_status) &&
        (!state->options->store ||
         source_stamp_matches(state->task->output, &output, &state->input_status, &inputs));
    for (size_t i = 0; i < inputs.count; i++)
        is_current = is_current && is_current_for_source(&output, &inputs.files[i]);
    return is_current;
}

static bool find_binary_mismatch(struct task_state *state, const symdex *existing,
                                 const struct fingerprint *actual, const char **mismatch)
{
    symdex_error library_error;
    return index_find_mismatch(existing, &state->binary, actual, &library_error, mismatch) ==
               SYMDEX_OK ||
           error_set_from_library(&state->error, &library_error);
}

static enum outcome compare_with_binary(struct task_state *state, const symdex *existing,
                                        const struct fingerprint *recorded)
{
    struct fingerprint actual;
    const char *mismatch;
    if (!fingerprint_compute_decompressed(&state->binary, FINGERPRINT_FULL, &state->error,
                                          &actual) ||
        !find_binary_mismatch(state, existing, &actual, &mismatch))
        return OUTCOME_FAILED;
    if (mismatch)
        return handle_mismatch(state, mismatch);
    struct index_quality old = get_quality(existing);
    struct index_quality best = {state->convert_options.detail, 0, state->task->debug_only,
                                 state->convert_options.prefix_map_count > 0};
    bool code_confirmed = recorded->hashes[FINGERPRINT_CODE] || !actual.hashes[FINGERPRINT_CODE];
    /* An index records only that it had prefix maps, so with any it is never up to date. */
    if (!state->task->is_explicit && code_confirmed && !old.has_maps && !best.has_maps &&
        !old.missing && old.detail == best.detail && get_rank(old) >= get_rank(best) &&
        is_file_current(state) && !existing_reveals_paths(state)) {
        report_existing(state, existing);
        return OUTCOME_UP_TO_DATE;
    }
    return state->options->store && get_rank(old) > get_rank(best) ? keep_existing(state, existing)
                                                                   : OUTCOME_PENDING;
}

enum outcome existing_check_before(struct task_state *state)
{
    const struct batch_options *options = state->options;
    if (options->force || options->gsym || (state->task->is_explicit && !options->store))
        return OUTCOME_PENDING;
    symdex *existing;
    struct fingerprint recorded;
    if (!open_existing(state, false, &existing, &recorded))
        return OUTCOME_FAILED;
    enum outcome outcome =
        existing ? compare_with_binary(state, existing, &recorded) : OUTCOME_PENDING;
    symdex_close(existing);
    return outcome;
}

static uint64_t count_records(const symdex_info *info, enum part_kind part)
{
    for (size_t i = 0; i < info->table_count; i++)
        if (strcmp(info->tables[i].name, part_get_name(part)) == 0)
            return info->tables[i].count;
    return 0;
}

/* Symbols alone, then Go's pclntab or GSYM, then DWARF. */
static unsigned get_source_rank(const symdex_info *info)
{
    if (info->missing & SYMDEX_MISSING_DWARF)
        return 0;
    return info->missing & SYMDEX_MISSING_SUBSTITUTED ? 1 : 2;
}

/* Whether `existing` holds something that the input, which gave `fresh`, cannot give again. */
static bool is_irreplaceable(const struct task_state *state, const symdex *existing,
                             const symdex *fresh)
{
    const symdex_info *old = symdex_get_info(existing), *new = symdex_get_info(fresh);
    bool has_more_detail = old->detail < new->detail;
    if (get_source_rank(old) != get_source_rank(new))
        return get_source_rank(old) > get_source_rank(new);
    if (!index_is_incomplete(new->missing))
        return old->detail < state->input_detail ||
               (get_quality(fresh).lacks_offsets && !get_quality(existing).lacks_offsets &&
                !old->missing && old->detail == new->detail);
    /* The counts reveal a symbol table or some .dwo files that have gone since. */
    return new->missing & ~old->missing || has_more_detail ||
           count_records(old, PART_FUNCTION_RANGES) > count_records(new, PART_FUNCTION_RANGES) ||
           old->symbol_count > new->symbol_count;
}

/* Unless the linker gave it another ID, a binary that differs from its index and has no DWARF may
 * be the same build after an edit. Then the index may be the only copy of the debug information. */
static bool would_lose_dwarf(const symdex *existing, const struct fingerprint *recorded,
                             const symdex *fresh, const struct fingerprint *actual)
{
    bool is_relinked = recorded->id.kind != ID_HASHES && actual->id.kind != ID_HASHES &&
                       !identity_is_build(&recorded->id, &actual->id);
    return !is_relinked && symdex_get_info(fresh)->missing & ~symdex_get_info(existing)->missing &
                               SYMDEX_MISSING_DWARF;
}

static enum outcome reject_loss(struct task_state *state, const char *mismatch)
{
    error_set(&state->error, ERROR_MISMATCH,
              "will not replace %s, which was made from DWARF, by an index of %s, which has none "
              "(the %s differs); use -o or --force",
              state->task->output, state->task->input, mismatch);
    return OUTCOME_FAILED;
}

static enum outcome compare_with_index(struct task_state *state, const symdex *existing,
                                       const struct fingerprint *recorded, const symdex *fresh)
{
    struct fingerprint actual;
    index_read_fingerprint(fresh, &actual);
    actual.mode = FINGERPRINT_FULL;
    /* Without a build ID, the existing index may be the one whose binary was stripped. */
    if (identity_matches(&actual.id, &recorded->id))
        actual.id = recorded->id;
    const char *mismatch = fingerprint_find_mismatch(recorded, &actual);
    if (!state->task->is_index && !find_binary_mismatch(state, existing, &actual, &mismatch))
        return OUTCOME_FAILED;
    if (mismatch)
        return !state->options->store && would_lose_dwarf(existing, recorded, fresh, &actual)
                   ? reject_loss(state, mismatch)
                   : handle_mismatch(state, mismatch);
    struct index_quality old = get_quality(existing), new = get_quality(fresh);
    if (is_irreplaceable(state, existing, fresh) ||
        (state->options->store && get_rank(old) > get_rank(new)))
        return keep_existing(state, existing);
    const symdex_info *old_info = symdex_get_info(existing), *new_info = symdex_get_info(fresh);
    bool identical = old_info->size == new_info->size &&
                     memcmp(old_info->data, new_info->data, old_info->size) == 0;
    /* An index without a fingerprint is from 0.1.0, which read some DWARF differently. */
    if (!identical && state->options->store && count_records(old_info, PART_FINGERPRINT) &&
        content_differs_between_indexes(existing, fresh))
        return handle_mismatch(state, "DWARF");
    return identical && !state->task->is_explicit && !new.has_maps &&
                   !index_is_incomplete(new.missing)
               ? OUTCOME_UP_TO_DATE
               : OUTCOME_PENDING;
}

bool existing_needs_check_after(const struct task_state *state)
{
    const struct task *task = state->task;
    bool input_is_complete = !state->report.missing && !task->is_index && !task->debug_only;
    return !state->options->force && !state->options->gsym && !state->file.direct &&
           !(task->is_explicit && input_is_complete && !state->options->store) &&
           access(task->output, F_OK) == 0;
}

enum outcome existing_check_after(struct task_state *state, const symdex *fresh)
{
    symdex *existing;
    struct fingerprint recorded;
    bool must_compare = state->options->store || state->report.missing || state->task->is_index;
    if (!open_existing(state, must_compare, &existing, &recorded))
        return OUTCOME_FAILED;
    enum outcome outcome =
        existing ? compare_with_index(state, existing, &recorded, fresh) : OUTCOME_PENDING;
    symdex_close(existing);
    return outcome;
}
