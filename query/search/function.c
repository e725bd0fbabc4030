/* symdex_find_function: the addresses at which some frame is of a named function. */
#include "query/search/names.h"
#include "query/search/range_merger.h"

#include <stdlib.h>

/* The arrays are indexed by link. */
struct function_search {
    struct range_merger merger;
    uint8_t *name_marks;
    bool *is_selected_symbol;
    bool *is_selected_function;
    bool *is_selected_range;
    bool *is_selected_callee; /* for each function; a superset of is_selected_function */
    bool *is_selected_call_site;
    uint32_t *selected_calls; /* for each inlined call: the outermost selected one in its chain */
};

ALWAYS_INLINE uint8_t get_name_marks(struct function_search *search, uint64_t name_link)
{
    return search->name_marks[query_check_link(&search->merger.query, PART_NAMES, name_link)];
}

/* Lookups return the last symbol at an address, so a selected alias selects those after it. */
static void select_symbols(struct function_search *search)
{
    struct query *query = &search->merger.query;
    search->is_selected_symbol = query_allocate_by_link(query, PART_SYMBOLS, sizeof(bool));
    uint64_t previous_address = 0;
    for (uint64_t link = 1; query_has_link(query, PART_SYMBOLS, link); link++) {
        struct record symbol = QUERY_READ_RECORD(query, PART_SYMBOLS, SYMBOL, link - 1);
        bool is_alias = symbol.at[SYMBOL_ADDRESS] == previous_address;
        search->is_selected_symbol[link] = symbol.at[SYMBOL_FLAGS] & SYMBOL_IS_CODE &&
                                           (get_name_marks(search, symbol.at[SYMBOL_NAME] + 1) ||
                                            (is_alias && search->is_selected_symbol[link - 1]));
        previous_address = symbol.at[SYMBOL_ADDRESS];
    }
}

static void select_functions(struct function_search *search)
{
    struct query *query = &search->merger.query;
    search->is_selected_function = query_allocate_by_link(query, PART_FUNCTIONS, sizeof(bool));
    search->is_selected_callee = query_allocate_by_link(query, PART_FUNCTIONS, sizeof(bool));
    for (uint64_t link = 1; query_has_link(query, PART_FUNCTIONS, link); link++) {
        struct record function = QUERY_READ_RECORD(query, PART_FUNCTIONS, FUNCTION, link - 1);
        search->is_selected_callee[link] = search->is_selected_function[link] =
            get_name_marks(search, function.at[FUNCTION_NAME] + 1) ||
            get_name_marks(search, function.at[FUNCTION_SHORT_NAME]);
    }
}

/* GCC writes no DW_AT_linkage_name for a C++ function with internal linkage, so only the symbol of
 * its out-of-line copy connects its mangled name to its inlined copies. The mangled name must
 * contain the source name, because identical code folding may pair unrelated ones. */
static bool is_requested_by_mangled_symbol(struct function_search *search, uint64_t symbol_link,
                                           uint64_t function_link)
{
    struct query *query = &search->merger.query;
    uint64_t name_index = query_read_record(query, PART_SYMBOLS, symbol_link - 1).at[SYMBOL_NAME];
    struct record function = query_read_record(query, PART_FUNCTIONS, function_link - 1);
    if (!(get_name_marks(search, name_index + 1) & NAME_WHOLE_FUNCTION) ||
        function.at[FUNCTION_SHORT_NAME])
        return false;
    const char *mangled = query_get_name(query, name_index);
    const char *name = query_get_name(query, function.at[FUNCTION_NAME]);
    name += *name == '~';
    size_t size = strcspn(name, "<");
    return strncmp(mangled, "_Z", 2) == 0 && size > 0 &&
           memmem(mangled, strlen(mangled), name, size);
}

static void select_function_ranges(struct function_search *search)
{
    struct query *query = &search->merger.query;
    search->is_selected_range = query_allocate_by_link(query, PART_FUNCTION_RANGES, sizeof(bool));
    for (uint64_t link = 1; query_has_link(query, PART_FUNCTION_RANGES, link); link++) {
        struct record range =
            QUERY_READ_RECORD(query, PART_FUNCTION_RANGES, FUNCTION_RANGE, link - 1);
        uint64_t symbol = query_check_link(query, PART_SYMBOLS, range.at[FUNCTION_RANGE_SYMBOL]);
        uint64_t function =
            query_check_link(query, PART_FUNCTIONS, range.at[FUNCTION_RANGE_FUNCTION] + 1);
        search->is_selected_range[link] =
            search->is_selected_symbol[symbol] || search->is_selected_function[function];
        if (search->is_selected_symbol[symbol] && !search->is_selected_callee[function])
            search->is_selected_callee[function] =
                is_requested_by_mangled_symbol(search, symbol, function);
    }
}

/* Returns whether any call site is selected. */
static bool select_call_sites(struct function_search *search)
{
    struct query *query = &search->merger.query;
    bool is_found = false;
    search->is_selected_call_site = query_allocate_by_link(query, PART_CALL_SITES, sizeof(bool));
    for (uint64_t link = 1; query_has_link(query, PART_CALL_SITES, link); link++) {
        struct record site = QUERY_READ_RECORD(query, PART_CALL_SITES, CALL_SITE, link - 1);
        uint64_t callee = query_check_link(query, PART_FUNCTIONS, site.at[CALL_SITE_FUNCTION] + 1);
        search->is_selected_call_site[link] = search->is_selected_callee[callee];
        is_found |= search->is_selected_callee[callee];
    }
    return is_found;
}

/* Parents precede their children, so one pass covers every inline chain. */
static void select_calls(struct function_search *search)
{
    struct query *query = &search->merger.query;
    search->selected_calls = query_allocate_by_link(query, PART_INLINED_CALLS, sizeof(uint32_t));
    if (!select_call_sites(search))
        return;
    for (uint64_t link = 1; query_has_link(query, PART_INLINED_CALLS, link); link++) {
        struct inlined_call_links call = query_read_call_links(query, link);
        if (search->selected_calls[call.parent])
            search->selected_calls[link] = search->selected_calls[call.parent];
        else if (search->is_selected_call_site[call.call_site])
            search->selected_calls[link] = (uint32_t)link;
    }
}

static bool match_row(void *context, uint64_t, const struct coded_row *row)
{
    struct function_search *search = context;
    struct range_merger *merger = &search->merger;
    struct query *query = &merger->query;
    uint32_t range =
        (uint32_t)query_check_link(query, PART_FUNCTION_RANGES, row_get_function_range(row));
    if (UNLIKELY(!range)) {
        range_merger_add_symbols(merger, row->start, row->end, search->is_selected_symbol);
        return range_merger_is_active(merger);
    }
    uint64_t call_link = query_check_link(query, PART_INLINED_CALLS, row->state.inlined_call);
    uint32_t call = search->is_selected_range[range] ? 0 : search->selected_calls[call_link];
    if (UNLIKELY(call || search->is_selected_range[range]) && row->start < row->end)
        range_merger_add(merger, row->start, row->end, (struct function_instance){range, call, 0});
    return range_merger_is_active(merger);
}

/* Symbols may also precede the first row. */
static void match_all_rows(struct function_search *search)
{
    struct query *query = &search->merger.query;
    uint64_t first_address = UINT64_MAX;
    if (query->index->header.parts[PART_BLOCKS].count > 0)
        first_address = query_read_record(query, PART_BLOCKS, 0).at[BLOCK_ADDRESS];
    range_merger_add_symbols(&search->merger, 0, first_address, search->is_selected_symbol);
    if (range_merger_is_active(&search->merger))
        query_visit_rows(query, 0, match_row, search);
}

symdex_status symdex_find_function(const symdex *index, const char *const *names, size_t name_count,
                                   unsigned flags, symdex_visitor *visit, void *context)
{
    if (!index || (name_count && !names) || !visit || !validate_flags(flags, NAME_AND_PATH_FLAGS))
        return SYMDEX_BAD_ARGUMENT;
    struct function_search search = {
        .merger = {.query = {.index = index, .flags = flags}, .visit = visit, .context = context}};
    struct query *query = &search.merger.query;
    search.name_marks = query_allocate_by_link(query, PART_NAMES, sizeof(uint8_t));
    bool is_found = false;
    for (size_t i = 0; i < name_count && query->status == SYMDEX_OK; i++)
        is_found |= names[i] ? query_mark_names(query, names[i], search.name_marks)
                             : query_fail(query, SYMDEX_BAD_ARGUMENT);
    if (is_found) {
        select_symbols(&search);
        select_functions(&search);
        select_function_ranges(&search);
        select_calls(&search);
        match_all_rows(&search);
    }
    free(search.name_marks);
    free(search.is_selected_symbol);
    free(search.is_selected_function);
    free(search.is_selected_range);
    free(search.is_selected_callee);
    free(search.is_selected_call_site);
    free(search.selected_calls);
    return range_merger_finish(&search.merger);
}
