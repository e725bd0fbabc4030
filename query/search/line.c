/* symdex_find_line: the addresses at which some frame has a given file and line. */
#include "query/search/path_suffix.h"
#include "query/search/range_merger.h"

#include <stdlib.h>

/* Among some frames in the requested files, the outermost with the lowest line that is not before
 * the requested one. */
struct line_candidate {
    uint32_t line;         /* 0 if there is no such frame */
    uint32_t inlined_call; /* the link to that frame's call, or 0 for the outermost frame */
};

struct call_site_summary {
    uint32_t line;   /* as in struct line_candidate */
    uint32_t callee; /* a link, if the callee is declared in a requested file; otherwise 0 */
};

struct call_summary {
    struct line_candidate callers; /* of the frames that enclose the call */
    uint32_t callee;               /* as in struct call_site_summary */
};

/* The arrays are indexed by link. */
struct line_search {
    struct range_merger merger;
    uint32_t line, next_line;
    bool *is_requested_file;
    bool *is_declared_in_file; /* for each function */
    uint32_t *range_functions; /* for each function range, as `callee` above */
    struct call_site_summary *call_sites;
    struct call_summary *calls;
};

/* Returns whether any path matches. */
static bool mark_files(struct line_search *search, const char *file)
{
    struct query *query = &search->merger.query;
    bool is_found = false;
    search->is_requested_file = query_allocate_by_link(query, PART_PATHS, sizeof(bool));
    for (uint64_t link = 1; query_has_link(query, PART_PATHS, link); link++) {
        const char *path = query_get_string(query, &query->index->paths, link - 1);
        search->is_requested_file[link] = path_has_suffix(path, file);
        is_found |= search->is_requested_file[link];
    }
    return is_found;
}

ALWAYS_INLINE bool is_requested_file(struct line_search *search, uint64_t path_index)
{
    uint64_t link = query_check_link(&search->merger.query, PART_PATHS, path_index + 1);
    return search->is_requested_file[link];
}

/* The link to a function if it is declared in a requested file, and otherwise 0. */
ALWAYS_INLINE uint32_t filter_function(struct line_search *search, uint64_t function_index)
{
    uint64_t link = query_check_link(&search->merger.query, PART_FUNCTIONS, function_index + 1);
    return search->is_declared_in_file[link] ? (uint32_t)link : 0;
}

static void summarize_functions(struct line_search *search)
{
    struct query *query = &search->merger.query;
    search->is_declared_in_file = query_allocate_by_link(query, PART_FUNCTIONS, sizeof(bool));
    search->range_functions = query_allocate_by_link(query, PART_FUNCTION_RANGES, sizeof(uint32_t));
    for (uint64_t link = 1; query_has_link(query, PART_FUNCTIONS, link); link++) {
        struct record function = QUERY_READ_RECORD(query, PART_FUNCTIONS, FUNCTION, link - 1);
        search->is_declared_in_file[link] = is_requested_file(search, function.at[FUNCTION_FILE]);
    }
    for (uint64_t link = 1; query_has_link(query, PART_FUNCTION_RANGES, link); link++) {
        struct record range =
            QUERY_READ_RECORD(query, PART_FUNCTION_RANGES, FUNCTION_RANGE, link - 1);
        search->range_functions[link] = filter_function(search, range.at[FUNCTION_RANGE_FUNCTION]);
    }
}

static void summarize_call_sites(struct line_search *search)
{
    struct query *query = &search->merger.query;
    search->call_sites = query_allocate_by_link(query, PART_CALL_SITES, sizeof *search->call_sites);
    for (uint64_t link = 1; query_has_link(query, PART_CALL_SITES, link); link++) {
        struct record site = QUERY_READ_RECORD(query, PART_CALL_SITES, CALL_SITE, link - 1);
        uint32_t line = (uint32_t)site.at[CALL_SITE_LINE];
        if (line >= search->line && is_requested_file(search, site.at[CALL_SITE_FILE]))
            search->call_sites[link].line = line;
        search->call_sites[link].callee = filter_function(search, site.at[CALL_SITE_FUNCTION]);
    }
}

ALWAYS_INLINE struct line_candidate select_candidate(struct line_candidate outer,
                                                     struct line_candidate inner)
{
    return inner.line && (!outer.line || inner.line < outer.line) ? inner : outer;
}

/* Parents precede their children, so one pass covers every inline chain. */
static void summarize_calls(struct line_search *search)
{
    struct query *query = &search->merger.query;
    search->calls = query_allocate_by_link(query, PART_INLINED_CALLS, sizeof *search->calls);
    for (uint64_t link = 1; query_has_link(query, PART_INLINED_CALLS, link); link++) {
        struct inlined_call_links call = query_read_call_links(query, link);
        struct call_site_summary site = search->call_sites[call.call_site];
        search->calls[link] =
            (struct call_summary){select_candidate(search->calls[call.parent].callers,
                                                   (struct line_candidate){site.line, call.parent}),
                                  site.callee};
    }
}

/* The line of a row's innermost frame if that is in a requested file, and otherwise 0. `function`
 * is the result of filter_function for the row's line base. */
ALWAYS_INLINE uint32_t get_row_line(struct line_search *search, const struct coded_row *row,
                                    uint32_t function)
{
    if (row->row_flags & (ROW_NO_LOCATION | ROW_LINE_ZERO))
        return 0;
    uint32_t line = row->state.lines[row->line_base_kind];
    if (row->line_base_kind == LINE_BASE_OTHER)
        return is_requested_file(search, row->state.other_file) ? line : 0;
    if (!function)
        return 0;
    struct query *query = &search->merger.query;
    return line +
           (uint32_t)query_read_record(query, PART_FUNCTIONS, function - 1).at[FUNCTION_LINE];
}

static bool match_row(void *context, uint64_t, const struct coded_row *row)
{
    struct line_search *search = context;
    struct query *query = &search->merger.query;
    uint32_t range =
        (uint32_t)query_check_link(query, PART_FUNCTION_RANGES, row_get_function_range(row));
    uint32_t call =
        range ? (uint32_t)query_check_link(query, PART_INLINED_CALLS, row->state.inlined_call) : 0;
    bool is_inner = call && row->line_base_kind == LINE_BASE_INNER;
    uint32_t line = get_row_line(
        search, row, is_inner ? search->calls[call].callee : search->range_functions[range]);
    struct line_candidate best =
        select_candidate(search->calls[call].callers,
                         (struct line_candidate){line >= search->line ? line : 0, call});
    if (LIKELY(!best.line) || row->start == row->end)
        return query->status == SYMDEX_OK;
    if (!search->next_line || best.line < search->next_line)
        search->next_line = best.line;
    if (best.line == search->line && range)
        range_merger_add(&search->merger, row->start, row->end,
                         (struct function_instance){range, best.inlined_call, 0});
    else if (best.line == search->line)
        range_merger_add_symbols(&search->merger, row->start, row->end, nullptr);
    return range_merger_is_active(&search->merger);
}

symdex_status symdex_find_line(const symdex *index, const char *file, uint32_t line, unsigned flags,
                               symdex_visitor *visit, void *context, uint32_t *next_line)
{
    if (next_line)
        *next_line = 0;
    if (!index || !file || !line || !visit || !validate_flags(flags, NAME_AND_PATH_FLAGS))
        return SYMDEX_BAD_ARGUMENT;
    struct line_search search = {
        .merger = {.query = {.index = index, .flags = flags}, .visit = visit, .context = context},
        .line = line};
    struct query *query = &search.merger.query;
    if (mark_files(&search, file)) {
        summarize_functions(&search);
        summarize_call_sites(&search);
        summarize_calls(&search);
        query_visit_rows(query, 0, match_row, &search);
    } else {
        query_fail(query, SYMDEX_NOT_FOUND);
    }
    free(search.is_requested_file);
    free(search.is_declared_in_file);
    free(search.range_functions);
    free(search.call_sites);
    free(search.calls);
    symdex_status status = range_merger_finish(&search.merger);
    if (next_line && status == SYMDEX_OK)
        *next_line = search.next_line;
    return status;
}
