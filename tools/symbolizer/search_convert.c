#include "tools/symbolizer/search_convert.h"

#include "format/support/text.h"
#include "tools/symbolizer/conversion.h"
#include "tools/symbolizer/deferred_index.h"
#include "tools/symbolizer/search_cache.h"

#include <stdlib.h>
#include <unistd.h>

struct store_request {
    const struct module_search *search;
    const struct cache_key *key;
};

static void store_index(void *context, const byte_vector *index, const byte_vector *split_list)
{
    const struct store_request *request = context;
    search_store_entry(request->search, request->key, index, split_list);
}

/* `store` may be nullptr. */
static void convert_candidate(struct module_search *search, const struct conversion_store *store)
{
    struct error error = {};
    struct convert_report report;
    symdex_error library_error;
    void *bytes =
        convert_to_memory(&search->binary, &search->convert_options, store, &error, &report);
    struct module *module =
        bytes ? module_open_memory(&search->symbolizer->modules, bytes, report.size, &library_error)
              : nullptr;
    if (!bytes)
        error_copy(&search->failure, &error);
    else if (!module)
        error_set(&search->failure, ERROR_MALFORMED, "%s: %s", search->binary.path,
                  library_error.message);
    if (search_consider_module(search, module))
        search->report = report;
}

/* Of the processes that need one binary, the first converts it. The others wait, and find it. */
static void convert_under_lock(struct module_search *search, const struct cache_key *key)
{
    if (!key->valid) {
        convert_candidate(search, nullptr);
        return;
    }
    struct cache_lock lock =
        cache_lock_hash(&search->symbolizer->cache, key->hash, CACHE_LOCK_TIMEOUT_SECONDS);
    struct store_request request = {search, key};
    if (!search_try_cache(search, key))
        convert_candidate(search, &(struct conversion_store){&lock, store_index, &request});
    cache_lock_release(&lock);
}

static bool use_cache(struct module_search *search, bool may_convert)
{
    struct cache_key key;
    cache_key_init(&key, &search->symbolizer->cache, &search->binary, &search->convert_options);
    bool has_dwarf = key.state != DWARF_NONE;
    if (!search_try_cache(search, &key) && has_dwarf && may_convert)
        convert_under_lock(search, &key);
    cache_key_free(&key);
    return has_dwarf;
}

void search_convert_without_dwarf(struct module_search *search)
{
    bool may_convert = !search->options->existing_index_only;
    struct cache_key key;
    if (cache_key_init_substituted(&key, &search->symbolizer->cache, &search->binary,
                                   &search->convert_options)) {
        if (!search_try_cache(search, &key) && may_convert)
            convert_under_lock(search, &key);
    } else if (!search->best && may_convert) {
        convert_candidate(search, nullptr);
    }
    cache_key_free(&key);
}

/* ---- Deferring ---- */

/* A copy of a search, which outlives the caller's options. */
struct deferred_search {
    struct module_search search;
    struct resolve_options options;
};

static struct module *resume_search(void *context, const char *debug_file)
{
    struct module_search *search = context;
    if (debug_file)
        search->convert_options.debug_file = debug_file;
    use_cache(search, true);
    if (error_is_set(&search->failure))
        search_report_warning(search, search->failure.message);
    else if (search->report.unexpected)
        search_warn_incomplete(search);
    return search->best;
}

static void free_search(void *context)
{
    struct module_search *search = context;
    object_file_close(&search->binary);
    free(search);
}

/* On success the copy owns the binary, and the search is over. */
static bool defer_conversion(struct module_search *search)
{
    struct deferred_search *copy = memory_allocate(sizeof *copy);
    *copy = (struct deferred_search){*search, *search->options};
    copy->search.options = &copy->options;
    struct deferred_source source = {&copy->search.binary, &copy->search.convert_options,
                                     resume_search, free_search, copy};
    struct deferred_index *deferred = deferred_index_create(&source, &search->symbolizer->cache);
    if (!deferred) {
        free(copy);
        return false;
    }
    search->binary = (struct object_file){.fd = -1};
    return search_consider_module(search,
                                  module_open_deferred(&search->symbolizer->modules, deferred));
}

bool search_find_entry_or_convert(struct module_search *search)
{
    bool may_convert = !search->options->existing_index_only;
    if (may_convert && search->symbolizer->may_defer && !search->best && !search->downloaded &&
        !search->binary.is_unpacked) {
        if (search_may_have_entry(search))
            use_cache(search, false);
        if (search_has_full_index(search) || (!search->best && defer_conversion(search)))
            return true;
    }
    return use_cache(search, may_convert);
}
