/* The search order: libsymdex's search paths, the cache, local DWARF, debuginfod, GSYM or Go's
 * pclntab, and last the binary's symbol table. The candidate with the highest detail rank is kept.
 */
#include "tools/symbolizer/resolve.h"

#include "convert/container/container.h"
#include "convert/fingerprint.h"
#include "format/index/sidecar.h"
#include "format/object/debug_file_paths.h"
#include "format/support/text.h"
#include "tools/support/library_error.h"
#include "tools/support/number.h"
#include "tools/symbolizer/search_cache.h"
#include "tools/symbolizer/search_convert.h"
#include "tools/symbolizer/standard_input.h"
#include "tools/symbolizer/unpack_memo.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

/* A path_visitor that takes a file of the requested build as the one to convert. */
static bool adopt_binary(void *context, const char *path)
{
    struct module_search *search = context;
    struct error ignored = {};
    struct object_file binary;
    if (!container_open_object(path, search->options->arch, &ignored, &binary))
        return false;
    if (!identity_is_build(&binary.id, &search->id)) {
        object_file_close(&binary);
        return false;
    }
    object_file_close(&search->binary);
    search->binary = binary;
    return true;
}

static bool find_binary(struct module_search *search)
{
    const struct resolve_options *options = search->options;
    return search->binary.path ||
           (options->debug_file && adopt_binary(search, options->debug_file)) ||
           debug_file_visit_by_id(&search->id, options->debug_directories, adopt_binary, search);
}

/* ---- debuginfod ---- */

static void try_served_index(struct module_search *search)
{
    char *path = debuginfod_download(&search->symbolizer->debuginfod, &search->id, DOWNLOAD_INDEX);
    symdex_error library_error = {};
    if (path)
        search_consider_module(search, search_open_confirmed(search, path, &library_error));
    if (library_error.status != SYMDEX_OK)
        search_report_warning(search, library_error.message);
    free(path);
}

static void try_servers(struct module_search *search)
{
    char *debug_file = nullptr, *supplement = nullptr;
    search->downloaded = true;
    if (search->detail_rank <= DETAIL_RANK_SUBSTITUTED && search->id.kind != ID_HASHES) {
        try_served_index(search);
        if (search->detail_rank <= DETAIL_RANK_SUBSTITUTED)
            debug_file = debuginfod_download(&search->symbolizer->debuginfod, &search->id,
                                             DOWNLOAD_DEBUG_FILE);
    }
    if (debug_file && (search->binary.path || adopt_binary(search, debug_file))) {
        search->convert_options.debug_file = debug_file;
        search_find_entry_or_convert(search);
    }
    if (search->report.unexpected && search->report.supplement_id.size)
        supplement = debuginfod_download(&search->symbolizer->debuginfod,
                                         &search->report.supplement_id, DOWNLOAD_DEBUG_FILE);
    if (supplement) {
        search->convert_options.supplement = supplement;
        search_find_entry_or_convert(search);
    }
    search->convert_options.debug_file = search->options->debug_file;
    search->convert_options.supplement = nullptr;
    debuginfod_finish_module(&search->symbolizer->debuginfod);
    free(debug_file);
    free(supplement);
}

/* ---- The search ---- */

static void try_cache_and_conversion(struct module_search *search)
{
    bool has_dwarf = find_binary(search) && search_find_entry_or_convert(search);
    if (!search_has_full_index(search) && search->by_id)
        search_try_build_link(search);
    if (!search_has_full_index(search) && !search->options->no_debuginfod &&
        !search->options->existing_index_only)
        try_servers(search);
    if (search->detail_rank < DETAIL_RANK_SUBSTITUTED && search->binary.path && !has_dwarf)
        search_convert_without_dwarf(search);
}

static bool is_index(const char *path)
{
    struct error ignored = {};
    struct stat status;
    int fd = file_open(path, &ignored, &status);
    if (fd < 0)
        return false;
    bool index = file_detect_kind(fd) == FILE_INDEX;
    close(fd);
    return index;
}

static void watch_unreadable(void *context, const char *path)
{
    const struct module_search *search = context;
    watch_list_add(&search->symbolizer->watches, path);
}

static void try_library(struct module_search *search, const char *path, symdex_error *library_error)
{
    const symdex_options options = {
        .size = sizeof options,
        .arch = search->options->arch,
        .debug_directories = search->options->debug_directories,
        .warn = search_report_warning,
        .context = search,
        .unreadable = watch_unreadable,
    };
    struct symbolizer *symbolizer = search->symbolizer;
    search_consider_module(
        search,
        search->in_container
            ? module_open_for_binary(&symbolizer->modules, &search->binary, &options, library_error)
            : module_open_file(&symbolizer->modules, path, &search->id, &options, library_error));
}

static bool try_unpack_memo(struct module_search *search, const char *path)
{
    search->unpack_key = unpack_memo_compute_key(&search->symbolizer->cache, path, search->options);
    return search_consider_module(search, unpack_memo_open(search->symbolizer, search->unpack_key));
}

static void search_by_path(struct module_search *search, const char *path, struct error *error)
{
    symdex_error library_error;
    try_library(search, path, &library_error);
    if (search_has_full_index(search))
        return;
    if (is_index(path)) {
        if (!search->best)
            error_set_from_library(error, &library_error);
        return;
    }
    search->in_container = container_is_required(path);
    if (search->in_container && try_unpack_memo(search, path))
        return;
    if ((!search->binary.path &&
         !container_open_object(path, search->options->arch, error, &search->binary)) ||
        !fingerprint_compute_decompressed(&search->binary, FINGERPRINT_SAMPLED, error,
                                          &search->fingerprint))
        return;
    search->id = search->fingerprint.id;
    if (search->in_container)
        try_library(search, path, &library_error);
    if (!search_has_full_index(search))
        try_cache_and_conversion(search);
    if (search_has_full_index(search) && !search->best->memory && !search->best->deferred)
        search_record_unpacked(search, symdex_get_info(search->best->index)->path,
                               search->best->is_cache_entry);
}

static void search_by_id(struct module_search *search, const char *hint, struct error *error)
{
    symdex_error library_error;
    if (hint && adopt_binary(search, hint)) {
        search_by_path(search, hint, error);
        return;
    }
    search->by_id = true;
    if (hint && is_index(hint))
        search_consider_module(search, search_open_confirmed(search, hint, &library_error));
    if (!search_has_full_index(search))
        try_library(search, nullptr, &library_error);
    if (!search_has_full_index(search))
        try_cache_and_conversion(search);
}

/* Hex in either case, perhaps after 0x, or with the dashes of a UUID. */
static bool parse_build_id(const char *text, struct identity *id)
{
    struct string_view rest = string_view_trim(string_view_create(text));
    size_t offset = strncasecmp(rest.text, "0x", 2) == 0 ? 2 : 0;
    *id = (struct identity){.kind = ID_GNU};
    for (; offset < rest.size; offset += 2) {
        uint64_t byte;
        offset += id->size && rest.text[offset] == '-';
        if (id->size == BINARY_ID_MAX || offset + 2 > rest.size ||
            !number_parse((struct string_view){rest.text + offset, 2}, 16, &byte))
            return false;
        id->bytes[id->size++] = (uint8_t)byte;
    }
    return id->size > 0;
}

static void finish_search(struct module_search *search, struct error *error)
{
    char hex[ID_TEXT_SIZE];
    if (search->best && search->report.unexpected)
        search_warn_incomplete(search);
    if (error_is_set(&search->failure) && !search->best)
        error_copy(error, &search->failure);
    else if (error_is_set(&search->failure) && !search_has_full_index(search))
        search_report_warning(search, search->failure.message);
    if (!search->best)
        error_set(error, ERROR_NOT_FOUND,
                  "found no index or debug file of build %s; name a store in SYMDEX_PATH, or a "
                  "server in DEBUGINFOD_URLS",
                  identity_format_hex(&search->id, hex));
}

struct module *module_resolve(struct symbolizer *symbolizer, const char *path, const char *build_id,
                              const struct resolve_options *options, bool quiet,
                              struct error *error)
{
    struct module_search search = {
        .symbolizer = symbolizer,
        .options = options,
        .quiet = quiet,
        .binary = {.fd = -1},
        .convert_options = {.debug_directories = options->debug_directories,
                            .debug_file = options->debug_file,
                            .dwp = options->dwp,
                            .gsym_directories = options->gsym_directories,
                            .ignores_gsym = options->ignores_gsym,
                            .allow_incomplete = true},
    };
    if (!build_id)
        search_by_path(&search, path, error);
    else if (parse_build_id(build_id, &search.id))
        search_by_id(&search, path, error);
    else
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "'%s' is not a build ID: that is an even number of hex digits", build_id);
    finish_search(&search, error);
    object_file_close(&search.binary);
    return search.best;
}

struct module *module_open(struct symbolizer *symbolizer, const char *path, const char *build_id,
                           struct error *error)
{
    if (!standard_input_capture(path, error))
        return nullptr;
    return module_resolve(symbolizer, path, build_id, &symbolizer->options, false, error);
}
