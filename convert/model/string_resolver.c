#include "convert/model/string_resolver.h"

#include "format/support/sort.h"

void string_resolver_read(struct string_resolver *resolver, struct string_store *store)
{
    pair_vector requests = {};
    for (uint32_t i = (uint32_t)resolver->pool_indexes.count; i < resolver->refs.count; i++) {
        string_ref ref;
        memcpy(&ref, intern_table_get_key(&resolver->refs, i, sizeof ref), sizeof ref);
        VECTOR_PUSH(&requests, (struct pair){string_ref_get_sort_key(ref), i});
        VECTOR_PUSH(&resolver->pool_indexes, 0);
    }
    sort_pairs(requests.items, requests.count);
    struct string_reader reader = {.store = store};
    VECTOR_FOR_EACH (request, &requests) {
        struct string_view text = string_reader_read(&reader, request->key);
        resolver->pool_indexes.items[request->value] =
            intern_table_add_string(&resolver->pool, text.text, text.size);
    }
    string_reader_close(&reader);
    VECTOR_FREE(&requests);
}

struct string_view string_resolver_get(const struct string_resolver *resolver, string_ref ref)
{
    uint32_t found = intern_table_find_u64(&resolver->refs, ref);
    return found ? intern_table_get_string(&resolver->pool, resolver->pool_indexes.items[found - 1])
                 : (struct string_view){"", 0};
}

void string_resolver_free(struct string_resolver *resolver)
{
    intern_table_free(&resolver->refs);
    VECTOR_FREE(&resolver->pool_indexes);
    intern_table_free(&resolver->pool);
}
