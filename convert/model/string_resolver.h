/* Holds in memory the few strings that are needed before the names are read: the parts of paths,
 * and the names of `.dwo` files and of unverified functions. */
#ifndef SYMDEX_CONVERT_MODEL_STRING_RESOLVER_H
#define SYMDEX_CONVERT_MODEL_STRING_RESOLVER_H

#include "convert/model/string_store.h"

/* Start from `= {}`. Request strings, read them all at once, then get each. */
struct string_resolver {
    struct intern_table refs; /* indexes `pool_indexes`, which is shorter until they are read */
    u32_vector pool_indexes;
    struct intern_table pool;
};

static inline void string_resolver_request(struct string_resolver *resolver, string_ref ref)
{
    intern_table_add_u64(&resolver->refs, ref);
}

/* Reads every string that was requested from `resolver` and is not yet in its pool. */
void string_resolver_read(struct string_resolver *resolver, struct string_store *store);

/* A string that has been read. It is terminated, and lasts until the next read. */
struct string_view string_resolver_get(const struct string_resolver *resolver, string_ref ref);

void string_resolver_free(struct string_resolver *resolver);

#endif
