/* Converts a binary on its first use, in a child process that isolates crashes. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_CONVERSION_H
#define SYMDEX_TOOLS_SYMBOLIZER_CONVERSION_H

#include "convert/convert.h"
#include "format/support/vector.h"
#include "tools/symbolizer/cache_lock.h"

/* How a complete index gets into the cache. */
struct conversion_store {
    struct cache_lock *lock; /* passes to the child */
    /* Called in the child. `split_list` has the `.dwo` and `.dwp` files that were read, as
     * split_list_append writes them. */
    void (*store_index)(void *context, const byte_vector *index, const byte_vector *split_list);
    void *context;
};

/* Returns report->size bytes from malloc, or nullptr after a failure. `store` may be nullptr. With
 * one, the child finishes even if this process is killed, and holds none of its descriptors. */
void *convert_to_memory(const struct object_file *input, const struct convert_options *options,
                        const struct conversion_store *store, struct error *error,
                        struct convert_report *report);

#endif
