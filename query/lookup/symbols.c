/* Symbols, by address and by name. */
#include "query/lookup/lookup.h"

#include <stdlib.h>

ALWAYS_INLINE struct record read_symbol(struct query *query, uint64_t symbol_index)
{
    return QUERY_READ_RECORD(query, PART_SYMBOLS, SYMBOL, symbol_index);
}

/* On entry `*link` is the number of symbols that start at or before `address`; on return, the link
 * to the covering symbol. Returns false if the records contradict that number. */
ALWAYS_INLINE bool find_covering_symbol(struct query *query, uint64_t address, uint64_t *link,
                                        uint64_t *valid_until)
{
    if (*link < query->index->header.parts[PART_SYMBOLS].count) {
        uint64_t next = read_symbol(query, *link).at[SYMBOL_ADDRESS];
        if (next <= address)
            return false;
        *valid_until = next < *valid_until ? next : *valid_until;
    }
    while (*link) {
        struct record symbol = read_symbol(query, *link - 1);
        uint64_t enclosing_distance = symbol.at[SYMBOL_ENCLOSING];
        if (symbol.at[SYMBOL_ADDRESS] > address || enclosing_distance >= *link)
            return false;
        uint64_t offset = address - symbol.at[SYMBOL_ADDRESS];
        if (offset < symbol.at[SYMBOL_EXTENT]) {
            if (symbol.at[SYMBOL_EXTENT] - offset < *valid_until - address)
                *valid_until = address + (symbol.at[SYMBOL_EXTENT] - offset);
            break;
        }
        *link = enclosing_distance ? *link - enclosing_distance : 0;
    }
    return true;
}

/* The number of symbols that start at or before `address`. */
ALWAYS_INLINE uint64_t count_symbols_up_to(struct query *query, uint64_t address)
{
    const struct decoded_tables *tables = index_get_decoded_tables(query->index);
    if (UNLIKELY(!tables)) {
        index_count_lookups(query->index, 1);
        return query_find_upper_bound(query, PART_SYMBOLS, address);
    }
    const struct image *image = &query->index->image;
    const struct part *symbols = &query->index->header.parts[PART_SYMBOLS];
    if (symbols->count == 0)
        return 0;
    uint64_t group =
        bucket_table_find_group(&tables->symbol_buckets, image, symbols, SYMBOL_SCHEMA, address);
    table_prefetch_group(image, symbols, SYMBOL_SCHEMA, group);
    return table_search_group(image, symbols, SYMBOL_SCHEMA, group, address);
}

uint64_t query_find_symbol(struct query *query, uint64_t address, uint64_t *valid_until)
{
    uint64_t link = count_symbols_up_to(query, address);
    if (LIKELY(find_covering_symbol(query, address, &link, valid_until)))
        return link;
    return query_fail(query, SYMDEX_DAMAGED);
}

static symdex_symbol create_symbol(struct query *query, const struct record *record)
{
    uint64_t flags = record->at[SYMBOL_FLAGS];
    return (symdex_symbol){
        .name = query_get_name(query, record->at[SYMBOL_NAME]),
        .file = query_get_path(query, record->at[SYMBOL_FILE]),
        .address = record->at[SYMBOL_ADDRESS],
        .size = flags & SYMBOL_HAS_NO_SIZE ? 0 : record->at[SYMBOL_EXTENT],
        .extent = record->at[SYMBOL_EXTENT],
        .line = (uint32_t)record->at[SYMBOL_LINE],
        .flags = flags & (SYMBOL_IS_CODE | SYMBOL_IS_LOCAL),
    };
}

symdex_status symdex_get_symbol(const symdex *index, size_t symbol_index, symdex_symbol *symbol)
{
    if (!index || !symbol || symbol_index >= index->info.symbol_count)
        return SYMDEX_BAD_ARGUMENT;
    struct query query = {.index = index};
    struct record record = read_symbol(&query, symbol_index);
    *symbol = create_symbol(&query, &record);
    return query.status;
}

symdex_status symdex_lookup_data(const symdex *index, uint64_t address, unsigned flags,
                                 symdex_symbol *symbols, size_t capacity, size_t *count)
{
    if (!count)
        return SYMDEX_BAD_ARGUMENT;
    *count = 0;
    if (!index || (capacity && !symbols) || flags & ~SYMDEX_RELATIVE_PATHS)
        return SYMDEX_BAD_ARGUMENT;
    struct query query = {.index = index, .flags = flags};
    uint64_t valid_until = UINT64_MAX;
    uint64_t start = 0;
    size_t total = 0;
    /* The covering symbol is the last of those at its address; its aliases precede it. */
    for (uint64_t link =
             query_find_symbol(&query, index_untag_address(index, address), &valid_until);
         link && !query.status; link--, total++) {
        struct record record = read_symbol(&query, link - 1);
        if (total && record.at[SYMBOL_ADDRESS] != start)
            break;
        start = record.at[SYMBOL_ADDRESS];
        if (total == capacity) { /* the rest are only counted, and may be very many */
            uint64_t first = start ? query_find_upper_bound(&query, PART_SYMBOLS, start - 1) : 0;
            total += first < link ? link - first : query_fail(&query, SYMDEX_DAMAGED);
            break;
        }
        symbols[total] = create_symbol(&query, &record);
    }
    if (query.status == SYMDEX_OK)
        *count = total;
    return query.status;
}

const uint32_t *query_load_symbols_by_name(struct query *query)
{
    const symdex *index = query->index;
    uint32_t *links = atomic_load(&index->caches->symbols_by_name);
    if (links)
        return links;
    size_t names = index->header.parts[PART_NAMES].count;
    uint32_t symbols = index->header.parts[PART_SYMBOLS].count;
    links = calloc(names + symbols, sizeof *links);
    if (!links)
        query_fail(query, SYMDEX_NO_MEMORY);
    for (uint32_t link = symbols; links && link && !query->status; link--) {
        uint64_t name = QUERY_READ_RECORD(query, PART_SYMBOLS, SYMBOL, link - 1).at[SYMBOL_NAME];
        if (name < names) {
            links[names + link - 1] = links[name];
            links[name] = link;
        } else {
            query_fail(query, SYMDEX_DAMAGED);
        }
    }
    uint32_t *published = nullptr;
    if (!query->status &&
        atomic_compare_exchange_strong(&index->caches->symbols_by_name, &published, links))
        return links;
    free(links);
    return published;
}

/* The string index of `name`, or 0 if the index does not contain it. */
static uint64_t find_name(struct query *query, const char *name)
{
    uint64_t low = 1;
    uint64_t high = query->index->header.parts[PART_NAMES].count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        int order = strcmp(name, query_get_name(query, middle));
        if (order == 0)
            return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return 0;
}

symdex_status symdex_find_symbol(const symdex *index, const char *name, symdex_symbol *symbols,
                                 size_t capacity, size_t *count)
{
    if (!count)
        return SYMDEX_BAD_ARGUMENT;
    *count = 0;
    if (!index || !name || (capacity && !symbols))
        return SYMDEX_BAD_ARGUMENT;
    struct query query = {.index = index};
    uint64_t name_index = find_name(&query, name);
    const uint32_t *first = name_index ? query_load_symbols_by_name(&query) : nullptr;
    if (!first)
        return query.status;
    const uint32_t *next = first + index->header.parts[PART_NAMES].count;
    size_t total = 0;
    for (uint32_t link = first[name_index]; link; link = next[link - 1], total++) {
        if (total < capacity) {
            struct record record = read_symbol(&query, link - 1);
            symbols[total] = create_symbol(&query, &record);
        }
    }
    if (query.status == SYMDEX_OK)
        *count = total;
    return query.status;
}
