/* The search order for an index. The first complete index of full detail ends the search, so the
 * usual case, a sidecar of the binary, opens only two files. */
#include "query/locate/locate.h"

#include "format/index/sidecar.h"
#include "format/object/debug_file_paths.h"
#include "format/object/object_format.h"
#include "query/locate/candidates.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A path_visitor for the paths of a binary and of its debug file, which need not exist. */
static bool try_sidecars(void *context, const char *path)
{
    const struct object_file *binary = ((struct candidates *)context)->binary;
    int stem = (int)sidecar_get_stem_size(path);
    return (path[stem] && path_visit(candidates_try_path, context, "%s" INDEX_EXTENSION, path)) ||
           (binary && binary->format->has_arch_slices &&
            path_visit(candidates_try_path, context, "%.*s.%s" INDEX_EXTENSION, stem, path,
                       binary->arch)) ||
           path_visit(candidates_try_path, context, "%.*s" INDEX_EXTENSION, stem, path);
}

/* A build-ID tree may hold links to debug files that lie elsewhere. */
static bool try_debug_file_sidecars(void *context, const char *path)
{
    char real[PATH_MAX];
    return try_sidecars(context, path) ||
           (path_follow_link(path, real) && try_sidecars(context, real));
}

static bool try_embedded_section(struct candidates *candidates)
{
    const struct object_file *binary = candidates->binary;
    const struct object_section *section =
        object_file_find_section(binary, binary->format->index_section_name);
    return section && candidates_try_section(candidates, section);
}

static void try_stores(struct candidates *candidates, const struct identity *id)
{
    const char *stores = candidates->options->stores;
    char suffix[STORE_SUFFIX_SIZE];
    if (id->size)
        path_visit_each(stores ? stores : secure_getenv("SYMDEX_PATH"),
                        store_format_suffix(id, suffix), candidates_try_path, candidates);
}

symdex_status index_find_for_binary(const struct object_file *binary, const symdex_options *options,
                                    fingerprint_function *compute_fingerprint, symdex_error *error,
                                    symdex **index)
{
    struct candidates candidates = {
        .options = options, .binary = binary, .compute_fingerprint = compute_fingerprint};
    if (options->index_file)
        candidates_try_path(&candidates, options->index_file);
    else if (!object_file_visit_paths(binary, try_sidecars, &candidates) &&
             !try_embedded_section(&candidates) &&
             !debug_file_visit(binary, options->debug_directories, try_debug_file_sidecars,
                               &candidates))
        try_stores(&candidates, &binary->id);
    return candidates_finish(&candidates, error, index);
}

symdex_status index_locate(const char *path, const symdex_options *options,
                           fingerprint_function *compute_fingerprint, symdex_error *error,
                           symdex **index)
{
    if (index)
        *index = nullptr;
    if (!path || !index)
        return public_error_set(error, SYMDEX_BAD_ARGUMENT,
                                "symdex_open needs a path and an index");
    symdex_options effective_options;
    symdex_status status = options_read(options, error, &effective_options);
    if (status != SYMDEX_OK)
        return status;

    struct error internal_error = {};
    struct stat file;
    int fd = file_open(path, &internal_error, &file);
    if (fd < 0)
        return public_error_from(&internal_error, error);
    if (file_detect_kind(fd) == FILE_INDEX) {
        status = index_open_file(fd, 0, (uint64_t)file.st_size, path, effective_options.flags,
                                 error, index);
        close(fd);
        return report_unreadable(&effective_options, path, status);
    }
    struct object_file binary;
    if (!object_file_adopt(fd, (uint64_t)file.st_size, path, effective_options.arch,
                           &internal_error, &binary))
        return report_unreadable(&effective_options, path,
                                 public_error_from(&internal_error, error));
    status = index_find_for_binary(&binary, &effective_options, compute_fingerprint, error, index);
    object_file_close(&binary);
    return status;
}

symdex_status symdex_open(const char *path, const symdex_options *options, symdex_error *error,
                          symdex **index)
{
    return index_locate(path, options, fingerprint_compute, error, index);
}

symdex_status symdex_open_build_id(const uint8_t *id, size_t id_size, const symdex_options *options,
                                   symdex_error *error, symdex **index)
{
    if (index)
        *index = nullptr;
    if (!id || id_size == 0 || id_size > BINARY_ID_MAX || !index)
        return public_error_set(error, SYMDEX_BAD_ARGUMENT,
                                "symdex_open_build_id needs an ID of 1 to %d bytes and an index",
                                BINARY_ID_MAX);
    symdex_options effective_options;
    symdex_status status = options_read(options, error, &effective_options);
    if (status != SYMDEX_OK)
        return status;

    struct candidates candidates = {.options = &effective_options,
                                    .expected.id = identity_create(ID_GNU, id, id_size)};
    if (!debug_file_visit_by_id(&candidates.expected.id, effective_options.debug_directories,
                                try_debug_file_sidecars, &candidates))
        try_stores(&candidates, &candidates.expected.id);
    return candidates_finish(&candidates, error, index);
}
