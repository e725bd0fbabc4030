#include "tools/symbolizer/symbolizer.h"

#include "tools/symbolizer/mapping_monitor.h"

#include <stdlib.h>

void symbolizer_deinit(struct symbolizer *symbolizer)
{
    for (struct module *module = LIST_FIRST(&symbolizer->modules.open), *next; module;
         module = next) {
        next = LIST_NEXT(module, link);
        module_close(module);
    }
    symbolizer_clear_overwritten(symbolizer);
    VECTOR_FREE(&symbolizer->modules.hints);
    watch_list_deinit(&symbolizer->watches);
    cache_deinit(&symbolizer->cache);
}

void symbolizer_stop_deferring(struct symbolizer *symbolizer)
{
    for (struct module *module = LIST_FIRST(&symbolizer->modules.open);
         symbolizer->may_defer && module; module = LIST_NEXT(module, link))
        module_complete(module);
    symbolizer->may_defer = false;
}

const char *symbolizer_poll_overwritten(struct symbolizer *symbolizer)
{
    const char *path = symbolizer->overwritten_path;
    for (struct module *module = LIST_FIRST(&symbolizer->modules.open); module && !path;
         module = LIST_NEXT(module, link))
        path = mapping_monitor_poll(module->monitor);
    return path;
}

void symbolizer_clear_overwritten(struct symbolizer *symbolizer)
{
    free(symbolizer->overwritten_path);
    symbolizer->overwritten_path = nullptr;
}

bool symbolizer_poll_repaired(struct symbolizer *symbolizer)
{
    bool repaired = watch_list_poll(&symbolizer->watches);
    return atomic_exchange(&symbolizer->modules.has_removed_cache_entry, false) || repaired;
}
