#include "tools/symbolizer/module.h"

#include "convert/fingerprint.h"
#include "format/support/memory.h"
#include "query/locate/locate.h"
#include "tools/symbolizer/mapping_monitor.h"

#include <stdlib.h>
#include <unistd.h>

/* Together longer than a tick of the clock that stamps files. */
enum { OPEN_ATTEMPTS_MAX = 12, OPEN_RETRY_MICROSECONDS = 1000 };

static struct module *create_module(struct module_list *list)
{
    struct module *module = ALLOCATE_ZEROED(struct module, 1);
    module->list = list;
    LIST_INSERT_HEAD(&list->open, module, link);
    return module;
}

/* What libsymdex searches for: the first field that is set. */
struct index_query {
    const struct object_file *binary;
    const char *path;
    const struct identity *id;
};

static struct module *try_open_index(struct module_list *list, const struct index_query *query,
                                     const symdex_options *options, symdex_error *error)
{
    struct module *module = create_module(list);
    module->monitor = mapping_monitor_create();
    if (query->binary)
        index_find_for_binary(query->binary, options, fingerprint_compute_decompressed, error,
                              &module->index);
    else if (query->path)
        index_locate(query->path, options, fingerprint_compute_decompressed, error, &module->index);
    else
        symdex_open_build_id(query->id->bytes, query->id->size, options, error, &module->index);
    if (module->index)
        return module;
    module_close(module);
    return nullptr;
}

static struct module *open_index(struct module_list *list, const struct index_query *query,
                                 const symdex_options *options, symdex_error *error)
{
    symdex_options open_options = *options;
    open_options.flags |= SYMDEX_OPEN_MMAP;
    for (int attempt = 0; attempt < OPEN_ATTEMPTS_MAX; attempt++) {
        struct module *module = try_open_index(list, query, &open_options, error);
        if (!module || mapping_monitor_attach(module->monitor, module->index))
            return module;
        module_close(module);
        open_options.warn = nullptr;
        usleep(OPEN_RETRY_MICROSECONDS);
    }
    /* The file keeps changing, so take a copy, which needs no monitor. */
    open_options.flags |= SYMDEX_OPEN_PRELOAD;
    struct module *module = try_open_index(list, query, &open_options, error);
    if (module) {
        mapping_monitor_destroy(module->monitor);
        module->monitor = nullptr;
    }
    return module;
}

struct module *module_open_file(struct module_list *list, const char *path,
                                const struct identity *id, const symdex_options *options,
                                symdex_error *error)
{
    return open_index(list, &(struct index_query){.path = path, .id = id}, options, error);
}

[[gnu::nonnull(2)]]
struct module *module_open_for_binary(struct module_list *list, const struct object_file *binary,
                                      const symdex_options *options, symdex_error *error)
{
    return open_index(list, &(struct index_query){.binary = binary}, options, error);
}

struct module *module_open_memory(struct module_list *list, void *bytes, size_t size,
                                  symdex_error *error)
{
    struct module *module = create_module(list);
    module->memory = bytes;
    if (symdex_open_memory(bytes, size, nullptr, error, &module->index) == SYMDEX_OK)
        return module;
    module_close(module);
    return nullptr;
}

symdex_status module_load_overlays(struct module *module)
{
    if (module->has_loaded_overlays)
        return SYMDEX_OK;
    symdex_status status = overlays_load(&module->overlays, module->index);
    module->has_loaded_overlays = status == SYMDEX_OK;
    if (status != SYMDEX_OK)
        overlays_deinit(&module->overlays);
    return status;
}

struct module *module_open_deferred(struct module_list *list, struct deferred_index *deferred)
{
    struct module *module = create_module(list);
    module->deferred = deferred;
    module->index = deferred_index_get_outline(deferred);
    return module;
}

static bool has_outline_only(const struct module *module)
{
    return module->deferred && module->index == deferred_index_get_outline(module->deferred);
}

symdex_status module_complete(struct module *module)
{
    if (!has_outline_only(module) || module->completion_status != SYMDEX_OK)
        return module->completion_status;
    struct module *full;
    module->completion_status = deferred_index_open_full(module->deferred, &full);
    if (module->completion_status == SYMDEX_OK) {
        module->index = full->index;
        module->memory = full->memory;
        module->monitor = full->monitor;
        module->is_cache_entry = full->is_cache_entry;
        *full = (struct module){.link = full->link};
    }
    module_close(full);
    return module->completion_status;
}

/* Sets `index` to one that is valid for a code address. */
static symdex_status get_index_at(struct module *module, uint64_t address, const symdex **index)
{
    *index = has_outline_only(module)
                 ? deferred_index_get_partial(module->deferred, address, &module->list->hints)
                 : nullptr;
    if (*index)
        return SYMDEX_OK;
    symdex_status status = module_complete(module);
    *index = module->index;
    return status;
}

symdex_status module_lookup_frames(struct module *module, uint64_t address, unsigned flags,
                                   struct frames *frames)
{
    const symdex *index = module->index;
    if (!has_outline_only(module))
        return frames_lookup(frames, index, address, flags);
    uint64_t target =
        flags & SYMDEX_RETURN_ADDRESS ? symdex_get_call_address(index, address) : address;
    symdex_status status = get_index_at(module, target, &index);
    frames->count = 0;
    return status == SYMDEX_OK ? frames_lookup(frames, index, address, flags) : status;
}

symdex_status module_find_function_symbol(struct module *module, uint64_t address,
                                          symdex_symbol *symbol)
{
    const symdex *index;
    size_t count = 0;
    symdex_status status = get_index_at(module, address, &index);
    if (status == SYMDEX_OK)
        status = symdex_lookup_data(index, address, 0, symbol, 1, &count);
    if (status != SYMDEX_OK || !count)
        *symbol = (symdex_symbol){};
    return status;
}

symdex_status module_lookup_symbols(struct module *module, uint64_t address, unsigned flags,
                                    struct symbols *symbols)
{
    symdex_status status = module_complete(module);
    symbols->count = 0;
    return status == SYMDEX_OK ? symbols_lookup(symbols, module->index, address, flags) : status;
}

symdex_status module_find_symbols(struct module *module, const char *name, struct symbols *symbols)
{
    symdex_status status = module_complete(module);
    symbols->count = 0;
    return status == SYMDEX_OK ? symbols_find(symbols, module->index, name) : status;
}

const char *module_handle_error(struct module *module, symdex_status status)
{
    if (status == module->completion_status)
        return status == SYMDEX_OTHER_BUILD
                   ? "the binary or its debug file was overwritten while in use"
                   : "the binary cannot be converted";
    if (status != SYMDEX_DAMAGED || !module->is_cache_entry ||
        !mapping_monitor_unlink_file(module->monitor))
        return symdex_status_text(status);
    module->list->has_removed_cache_entry = true;
    return "the cached index was damaged; the next lookup will make it again";
}

void module_close(struct module *module)
{
    if (!module)
        return;
    LIST_REMOVE(module, link);
    mapping_monitor_destroy(module->monitor);
    overlays_deinit(&module->overlays);
    if (!has_outline_only(module))
        symdex_close(module->index);
    deferred_index_destroy(module->deferred);
    free(module->memory);
    free(module);
}
