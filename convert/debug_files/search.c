#include "convert/debug_files/search.h"

#include "convert/container/container.h"
#include "convert/support/guards.h"
#include "format/object/identity.h"
#include "format/support/memory.h"
#include "format/support/text.h"

#include <errno.h>

static void add_missing_path(struct debug_file_search *search, const char *path)
{
    VECTOR_FOR_EACH (missing_path, &search->missing_paths)
        if (strcmp(*missing_path, path) == 0)
            return;
    VECTOR_PUSH(&search->missing_paths, string_copy(path));
}

bool debug_file_is_same(const struct object_file *a, const struct object_file *b)
{
    struct stat first;
    struct stat second;
    return fstat(a->fd, &first) == 0 && fstat(b->fd, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* A candidate that could not be read for lack of memory or descriptors may be the right one, so a
 * conversion must not continue without it. */
static void reject_candidate(struct debug_file_search *search, const struct error *reason)
{
    const struct scope *scope = scope_get_current();
    if (scope && errno_is_exhaustion(reason->system_error)) {
        error_copy(scope->error, reason);
        scope_abort();
    }
    error_copy(&search->rejection_reason, reason);
}

static bool try_path(struct debug_file_search *search, const char *path, bool must_exist)
{
    struct error error = {};
    if (!container_open_object(path, search->owner->arch, &error, search->found)) {
        if (!must_exist && (error.system_error == ENOENT || error.system_error == ENOTDIR))
            add_missing_path(search, path);
        else
            reject_candidate(search, &error);
        return false;
    }
    ON_UNWIND(close_object_file, search->found);
    /* A debug link often has the binary's own name, and means the one in another directory. */
    if ((search->may_be_owner || !debug_file_is_same(search->owner, search->found)) &&
        search->validate_candidate(search->context, search->found, &error))
        return true;
    reject_candidate(search, &error);
    object_file_close(search->found);
    return false;
}

bool debug_file_search_try_path(void *search, const char *path)
{
    return try_path(search, path, false);
}

bool debug_file_search_try_explicit_path(struct debug_file_search *search, const char *path)
{
    return path && try_path(search, path, true);
}

/* The paths come last, since a long list of them is truncated. */
void debug_file_search_set_error(const struct debug_file_search *search, const char *summary,
                                 const char *advice, struct error *reason)
{
    if (error_is_set(reason))
        return;
    error_set(reason, ERROR_NOT_FOUND, "%s: %s; %s%s%s", search->owner->path, summary,
              search->rejection_reason.message, error_is_set(&search->rejection_reason) ? "; " : "",
              advice);
    for (size_t i = 0; i < search->missing_paths.count; i++)
        error_append_detail(reason, i ? ", " : "; looked for ", search->missing_paths.items[i]);
}

void debug_file_search_free(struct debug_file_search *search)
{
    VECTOR_FOR_EACH (missing_path, &search->missing_paths)
        memory_free(*missing_path);
    VECTOR_FREE(&search->missing_paths);
}

bool debug_file_validate_id(const struct identity *expected, const struct identity *id,
                            const char *id_name, const struct object_file *candidate,
                            struct error *reason)
{
    if (id->size && id->size == expected->size && memcmp(id->bytes, expected->bytes, id->size) == 0)
        return true;
    char expected_text[ID_TEXT_SIZE];
    char text[ID_TEXT_SIZE];
    return error_set(reason, ERROR_MISMATCH, "%s is from another build (its %s is %s, not %s)",
                     candidate->path, id_name, id->size ? identity_format_hex(id, text) : "missing",
                     identity_format_hex(expected, expected_text));
}
