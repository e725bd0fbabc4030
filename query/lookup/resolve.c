/* Resolves function ranges to their strings, and caches the results. */
#include "query/lookup/frames.h"

/* Whether this thread is the one to write the entry. A failed query resolves nothing reliably. */
ALWAYS_INLINE bool claim_entry(const struct query *query, atomic_uint *tag)
{
    unsigned expected = ENTRY_EMPTY;
    return query->status == SYMDEX_OK &&
           atomic_load_explicit(tag, memory_order_relaxed) == ENTRY_EMPTY &&
           atomic_compare_exchange_strong(tag, &expected, ENTRY_BUSY);
}

void query_resolve_function_range(struct query *query, uint64_t record_index,
                                  struct resolved_function_range *result)
{
    struct record range =
        QUERY_READ_RECORD(query, PART_FUNCTION_RANGES, FUNCTION_RANGE, record_index);
    QUERY_PREFETCH(query, PART_SYMBOLS, SYMBOL, range.at[FUNCTION_RANGE_SYMBOL] - 1);
    struct record function =
        QUERY_READ_RECORD(query, PART_FUNCTIONS, FUNCTION, range.at[FUNCTION_RANGE_FUNCTION]);
    struct resolved_function_range resolved = {
        .file = query_get_path(query, function.at[FUNCTION_FILE]),
        .line = (uint32_t)function.at[FUNCTION_LINE],
        .base = range.at[FUNCTION_RANGE_BASE],
        .frame_flags = SYMDEX_FRAME_FUNCTION};
    if (range.at[FUNCTION_RANGE_SYMBOL] && !(query->flags & SYMDEX_SHORT_NAMES) &&
        !(query->flags & SYMDEX_DWARF_NAMES && function.at[FUNCTION_NAME])) {
        struct record symbol =
            QUERY_READ_RECORD(query, PART_SYMBOLS, SYMBOL, range.at[FUNCTION_RANGE_SYMBOL] - 1);
        resolved.name = query_get_name(query, symbol.at[SYMBOL_NAME]);
        resolved.start_address = symbol.at[SYMBOL_ADDRESS];
        resolved.frame_flags |= SYMDEX_FRAME_SYMBOL | SYMDEX_FRAME_HAS_START;
    } else {
        resolved.name = get_function_name(query, &function);
        if (range.at[FUNCTION_RANGE_STARTS_AT_BASE]) {
            resolved.start_address = resolved.base;
            resolved.frame_flags |= SYMDEX_FRAME_HAS_START;
        }
    }
    *result = resolved;
    const struct decoded_tables *tables = index_get_decoded_tables(query->index);
    if (tables && record_index < tables->function_range_count) {
        struct function_range_entry *entry = &tables->function_ranges[record_index];
        if (claim_entry(query, &entry->tag)) {
            entry->value = resolved;
            atomic_store_explicit(&entry->tag, query_get_entry_tag(query), memory_order_release);
        }
    }
}
