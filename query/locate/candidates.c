#include "query/locate/candidates.h"

#include "format/index/sidecar.h"
#include "format/support/timespec.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

symdex_status report_unreadable(const symdex_options *options, const char *path,
                                symdex_status status)
{
    if (options->unreadable && (status == SYMDEX_DAMAGED || status == SYMDEX_WRONG_FORMAT))
        options->unreadable(options->context, path);
    return status;
}

static bool abort_search(struct candidates *candidates, const symdex_error *error)
{
    candidates->rejection_reason = *error;
    candidates->failed = true;
    return true;
}

/* Running out of memory aborts the search, which could otherwise select a less detailed index. */
static bool reject_candidate(struct candidates *candidates, const symdex_error *error)
{
    if (error->status == SYMDEX_NO_MEMORY)
        return abort_search(candidates, error);
    if (candidates->options->warn)
        candidates->options->warn(candidates->options->context, error->message);
    if (candidates->rejection_reason.status == SYMDEX_OK)
        candidates->rejection_reason = *error;
    return false;
}

static symdex_status match_build_id(const struct candidates *candidates, const symdex_info *info,
                                    symdex_error *error)
{
    struct identity found = identity_create(info->id_kind, info->id, info->id_size);
    if (identity_is_build(&found, &candidates->expected.id))
        return SYMDEX_OK;
    char found_hex[ID_TEXT_SIZE], expected_hex[ID_TEXT_SIZE];
    return public_error_set(error, SYMDEX_OTHER_BUILD, "%s was made from build %s, not %s",
                            info->path, identity_format_hex(&found, found_hex),
                            identity_format_hex(&candidates->expected.id, expected_hex));
}

/* Keeps `*index` if it is the best so far. On return, `*index` is the handle to close. */
static bool validate_candidate(struct candidates *candidates, symdex **index)
{
    const struct object_file *binary = candidates->binary;
    const symdex_info *info = symdex_get_info(*index);
    if (binary && binary->universal && strcmp(info->arch, binary->arch) != 0)
        return false; /* another slice's index is not stale */
    symdex_error error;
    struct error internal_error = {};
    if (binary && candidates->expected.id.size == 0 &&
        !candidates->compute_fingerprint(binary, FINGERPRINT_SAMPLED, &internal_error,
                                         &candidates->expected)) {
        public_error_from(&internal_error, &error);
        return abort_search(candidates, &error);
    }
    candidates->expected.mode =
        candidates->compares_all_symbols ? FINGERPRINT_FULL : FINGERPRINT_SAMPLED;
    symdex_status status =
        binary ? index_match_fingerprint(*index, binary, &candidates->expected, &error)
               : match_build_id(candidates, info, &error);
    if (report_unreadable(candidates->options, info->path, status) != SYMDEX_OK)
        return reject_candidate(candidates, &error);

    unsigned detail_rank = index_get_detail_rank(info->detail, info->missing);
    if (!candidates->best || detail_rank > candidates->detail_rank) {
        symdex *previous_best = candidates->best;
        candidates->best = *index;
        candidates->detail_rank = detail_rank;
        *index = previous_best;
    }
    return detail_rank == DETAIL_RANK_FULL;
}

static bool try_extent(struct candidates *candidates, int fd, uint64_t offset, uint64_t size,
                       const char *path)
{
    symdex_error error;
    symdex *index = nullptr;
    const symdex_options *options = candidates->options;
    symdex_status status = index_open_file(fd, offset, size, path, options->flags, &error, &index);
    if (report_unreadable(options, path, status) != SYMDEX_OK)
        return reject_candidate(candidates, &error);
    bool done = validate_candidate(candidates, &index);
    symdex_close(index);
    return done;
}

/* Returns false if the file was already visited through another path, so that it warns once. */
static bool mark_visited(struct candidates *candidates, const struct stat *status)
{
    size_t i = 0;
    for (; i < candidates->visited_count; i++)
        if (candidates->visited[i].device == status->st_dev &&
            candidates->visited[i].inode == status->st_ino)
            return false;
    if (i < VISITED_FILES_MAX) {
        candidates->visited[i].device = status->st_dev;
        candidates->visited[i].inode = status->st_ino;
        candidates->visited_count++;
    }
    return true;
}

/* A binary that has DWARF and is newer than its index was probably linked again, perhaps with one
 * renamed function that a sample would miss. */
static void choose_symbol_mode(struct candidates *candidates, const struct stat *index_status)
{
    const struct object_file *binary = candidates->binary;
    struct stat binary_status;
    candidates->compares_all_symbols =
        binary && object_file_has_dwarf(binary) && fstat(binary->fd, &binary_status) == 0 &&
        timespec_is_before(index_status->st_mtim, binary_status.st_mtim);
}

bool candidates_try_path(void *context, const char *path)
{
    struct candidates *candidates = context;
    struct error internal_error = {};
    struct stat status;
    int fd = file_open(path, &internal_error, &status);
    if (fd >= 0) {
        choose_symbol_mode(candidates, &status);
        bool done = mark_visited(candidates, &status) &&
                    try_extent(candidates, fd, 0, (uint64_t)status.st_size, path);
        close(fd);
        return done;
    }
    /* EACCES on a parent directory does not imply that the file exists. */
    if (internal_error.system_error == ENOENT || access(path, F_OK) != 0)
        return false;
    symdex_error error;
    public_error_from(&internal_error, &error);
    return reject_candidate(candidates, &error);
}

bool candidates_try_section(struct candidates *candidates, const struct object_section *section)
{
    const struct object_file *binary = candidates->binary;
    candidates->compares_all_symbols = false;
    return try_extent(candidates, binary->fd, binary->offset + section->offset, section->size,
                      binary->path);
}

symdex_status candidates_finish(struct candidates *candidates, symdex_error *error, symdex **index)
{
    const struct object_file *binary = candidates->binary;
    if (candidates->best && binary && !index_adopt_segments(candidates->best, binary)) {
        public_error_set_status(&candidates->rejection_reason, SYMDEX_NO_MEMORY, binary->path);
        candidates->failed = true;
    }
    if (candidates->best && !candidates->failed) {
        *index = candidates->best;
        return SYMDEX_OK;
    }
    symdex_close(candidates->best);
    if (candidates->rejection_reason.status != SYMDEX_OK)
        return public_error_set(error, candidates->rejection_reason.status, "%s",
                                candidates->rejection_reason.message);
    if (binary)
        return public_error_set(error, SYMDEX_NOT_FOUND, "%s has no index; run `symdex convert %s`",
                                binary->path, binary->path);
    char hex[ID_TEXT_SIZE];
    return public_error_set(error, SYMDEX_NOT_FOUND,
                            "no index of build %s is in the stores or beside its debug file",
                            identity_format_hex(&candidates->expected.id, hex));
}
