#include "convert/write/sweep.h"

#include "convert/write/locations.h"

/* The function that the sweep is in. */
struct open_function {
    const struct slice_function *function;
    u32_vector declaration_ids;
    struct inline_tree tree;
    /* For each call, from index 1: its index in the slice plus one, if that is over `stale_count`.
     * A function that resumes after a nested one writes its calls again. */
    u32_vector written_calls;
    uint32_t stale_count;
    size_t range_index;
    struct line_base line_base;
};

struct sweep {
    struct model *model;
    const struct path_table *paths;
    struct row_statistics *statistics;
    unsigned detail;

    struct slice_contents contents;
    struct location_cursor locations;
    struct symbol_cursor symbols;
    size_t next_owner;
    const struct interval *owner;
    const struct model_symbol *symbol;
    uint64_t symbol_end; /* where `symbol` may change */
    struct open_function open;
    struct open_function
        *suspended; /* for each function that a nested one interrupts; or nullptr */

    struct row_writer rows;
    struct row last_row;
    VECTOR(struct swept_function_range) function_ranges;
    struct intern_table call_sites;
    byte_vector packed_call_sites, inlined_calls;
    uint32_t call_count;
    u32_vector unwritten_calls;
};

struct sweep *sweep_create(struct model *model, const struct path_table *paths,
                           struct row_statistics *statistics)
{
    struct sweep *sweep = ALLOCATE_ZEROED(struct sweep, 1);
    sweep->model = model;
    sweep->paths = paths;
    sweep->statistics = statistics;
    sweep->detail = model_get_detail(model);
    sweep->rows.block_rows = ROWS_PER_BLOCK;
    return sweep;
}

static void free_open_function(struct open_function *open)
{
    VECTOR_FREE(&open->declaration_ids);
    inline_tree_free(&open->tree);
    VECTOR_FREE(&open->written_calls);
    *open = (struct open_function){};
}

void sweep_destroy(struct sweep *sweep)
{
    slice_contents_free(&sweep->contents);
    free_open_function(&sweep->open);
    row_writer_free(&sweep->rows);
    VECTOR_FREE(&sweep->function_ranges);
    intern_table_free(&sweep->call_sites);
    VECTOR_FREE(&sweep->packed_call_sites);
    VECTOR_FREE(&sweep->inlined_calls);
    VECTOR_FREE(&sweep->unwritten_calls);
    memory_free(sweep);
}

static uint32_t get_path_index(const struct sweep *sweep, uint32_t table, uint32_t file)
{
    return sweep->paths
        ->indexes_by_file_id[source_files_get_id(&sweep->model->source_files, table, file)];
}

static struct line_base get_line_base(const struct sweep *sweep, uint32_t declaration_index)
{
    const struct declaration *declaration =
        model_get_declaration(sweep->model, sweep->open.declaration_ids.items[declaration_index]);
    return (struct line_base){sweep->paths->indexes_by_file_id[declaration->file_id],
                              declaration->line};
}

static void unpack_function(struct sweep *sweep, const struct slice_function *function)
{
    struct open_function *open = &sweep->open;
    struct cursor at =
        cursor_create(sweep->contents.bytes.items + function->offset, function->size, false);
    open->function = function;
    open->declaration_ids.count = open->range_index = 0;
    for (uint64_t id_plus_one; (id_plus_one = cursor_read_uleb(&at));)
        VECTOR_PUSH(&open->declaration_ids, (uint32_t)id_plus_one - 1);
    inline_tree_unpack(at, &open->tree);
    while (open->written_calls.count <= open->tree.calls.count)
        VECTOR_PUSH(&open->written_calls, 0);
    open->line_base = get_line_base(sweep, 0);
}

static void enter_function(struct sweep *sweep, const struct interval *owner)
{
    const struct slice_function *functions = sweep->contents.functions.items;

    if (sweep->owner && sweep->owner->end < sweep->open.function->end) {
        if (!sweep->suspended)
            sweep->suspended =
                ALLOCATE_ZEROED(struct open_function, sweep->contents.functions.count);
        sweep->suspended[sweep->owner->value] = sweep->open;
        sweep->open = (struct open_function){};
    }
    if (sweep->suspended && sweep->suspended[owner->value].function) {
        free_open_function(&sweep->open);
        sweep->open = sweep->suspended[owner->value];
        sweep->suspended[owner->value] = (struct open_function){};
    } else {
        unpack_function(sweep, &functions[owner->value]);
    }
    sweep->owner = owner;
    sweep->open.stale_count = sweep->call_count;
}

/* Returns its index in the slice. */
static uint32_t add_call_site(struct sweep *sweep, const struct inlined_call *call)
{
    struct swept_call_site site = {
        .path = get_path_index(sweep, sweep->open.function->table, call->file),
        .line = sweep->detail == DETAIL_FUNCTIONS ? 0 : call->line,
        .column = sweep->detail == DETAIL_FULL ? call->column : 0,
        .declaration_id = sweep->open.declaration_ids.items[call->declaration],
        .discriminator = sweep->detail == DETAIL_FULL ? call->discriminator : 0,
    };
    uint32_t known_count = sweep->call_sites.count;
    uint32_t index = intern_table_add(&sweep->call_sites, &site, sizeof site);
    if (index == known_count)
        byte_vector_append_ulebs(&sweep->packed_call_sites,
                                 (const uint64_t[]){site.path, site.line, site.column,
                                                    site.declaration_id, site.discriminator},
                                 5);
    return index;
}

struct swept_call_site swept_call_site_unpack(struct cursor *at)
{
    struct swept_call_site site = {.path = (uint32_t)cursor_read_uleb(at)};
    site.line = (uint32_t)cursor_read_uleb(at);
    site.column = (uint32_t)cursor_read_uleb(at);
    site.declaration_id = (uint32_t)cursor_read_uleb(at);
    site.discriminator = (uint32_t)cursor_read_uleb(at);
    return site;
}

/* Writes a call of the open function, after any around it that are not written yet. Both `call` and
 * the result are an index plus one. */
static uint32_t write_call(struct sweep *sweep, uint32_t call)
{
    struct open_function *open = &sweep->open;
    uint32_t *written = open->written_calls.items;
    u32_vector *unwritten = &sweep->unwritten_calls;
    for (; call && written[call] <= open->stale_count;
         call = open->tree.calls.items[call - 1].parent)
        VECTOR_PUSH(unwritten, call);
    if (UNLIKELY(sweep->owner->start > open->function->start))
        model_charge_repeated_calls(sweep->model,
                                    unwritten->count - MIN(unwritten->count, CALL_COPIES_FACTOR));
    uint32_t index = written[call];
    while (unwritten->count) {
        call = unwritten->items[--unwritten->count];
        const struct inlined_call *source = &open->tree.calls.items[call - 1];
        uint32_t parent = index;
        index = written[call] = ++sweep->call_count;
        byte_vector_append_ulebs(
            &sweep->inlined_calls,
            (const uint64_t[]){parent ? index - parent : 0,
                               sweep->detail == DETAIL_FULL ? source->start_plus_one : 0,
                               add_call_site(sweep, source)},
            3);
    }
    return index;
}

/* Sets a row's function range, inlined call and line bases. */
static void set_row_scope(struct sweep *sweep, struct row *row, uint64_t *until)
{
    const struct interval *owner = interval_map_advance(&sweep->contents.function_owners,
                                                        &sweep->next_owner, row->address, until);
    if (!owner)
        return;
    struct open_function *open = &sweep->open;
    if (owner != sweep->owner || row->address >= sweep->symbol_end) {
        sweep->symbol_end = UINT64_MAX;
        const struct model_symbol *symbol =
            symbol_cursor_advance(&sweep->symbols, row->address, true, &sweep->symbol_end);
        bool is_new = owner != sweep->owner || symbol != sweep->symbol;
        if (owner != sweep->owner)
            enter_function(sweep, owner);
        if (is_new)
            VECTOR_PUSH(&sweep->function_ranges,
                        (struct swept_function_range){
                            open->function->base, open->declaration_ids.items[0],
                            symbol ? (uint32_t)(symbol - sweep->symbols.symbols->items) + 1 : 0,
                            open->function->has_low_pc});
        sweep->symbol = symbol;
    }
    *until = MIN(*until, sweep->symbol_end);
    row->function_range = (uint32_t)sweep->function_ranges.count;
    row->outer = open->line_base;

    const struct inline_range *ranges = open->tree.ranges.items;
    uint64_t start = open->function->start;
    while (open->range_index + 1 < open->tree.ranges.count &&
           start + ranges[open->range_index + 1].offset <= row->address)
        open->range_index++;
    if (open->range_index + 1 < open->tree.ranges.count)
        *until = MIN(*until, start + ranges[open->range_index + 1].offset);
    uint32_t call = ranges[open->range_index].call;
    if (call) {
        row->inlined_call = write_call(sweep, call);
        row->inner = get_line_base(sweep, open->tree.calls.items[call - 1].declaration);
    }
}

static void set_row_location(const struct sweep *sweep, uint32_t table,
                             const struct line_row *source, struct row *row)
{
    row->has_location = true;
    row->file = get_path_index(sweep, table, source->file);
    row->line = source->line;
    row->column = sweep->detail == DETAIL_FULL ? source->column : 0;
    row->discriminator = sweep->detail == DETAIL_FULL ? source->discriminator : 0;
}

/* Writes what holds from `address` on, and returns where that ends. */
static uint64_t write_address(struct sweep *sweep, uint64_t address)
{
    uint64_t until = UINT64_MAX;
    struct row row = {.address = address};
    set_row_scope(sweep, &row, &until);
    struct row_location location = location_cursor_advance(&sweep->locations, address, &until);
    if (location.previous && location.previous->address == address) {
        set_row_location(sweep, location.table, location.previous, &row);
        row_add_if_changed(&sweep->rows, &sweep->last_row, &row);
    }
    if (location.row)
        set_row_location(sweep, location.table, location.row, &row);
    row.previous_distance = location.previous ? address - location.previous->address + 1 : 0;
    row.next_distance = location.next ? location.next->address - address + 1 : 0;
    row_add_if_changed(&sweep->rows, &sweep->last_row, &row);
    return until;
}

static void start_slice(struct sweep *sweep, struct slice *slice)
{
    slice_load(slice, &sweep->contents);
    sweep->locations = (struct location_cursor){.contents = &sweep->contents};
    sweep->symbols = symbol_cursor_create(&sweep->model->symbol_map->symbols, slice->start);
    sweep->next_owner = 0;
    sweep->owner = nullptr;
    sweep->last_row = (struct row){};
    sweep->call_count = 0;
    sweep->open.written_calls.count = 0;
    intern_table_clear(&sweep->call_sites);
}

void sweep_slice(struct sweep *sweep, struct slice *slice, struct swept_slice *output)
{
    start_slice(sweep, slice);
    for (uint64_t address = slice->start;
         address < slice->end && !conversion_has_failed(sweep->model->conversion);)
        address = write_address(sweep, address);
    if (slice->end == UINT64_MAX)
        row_add_if_changed(&sweep->rows, &sweep->last_row, &(struct row){.address = UINT64_MAX});
    row_writer_end_slice(&sweep->rows, slice->end, sweep->statistics, &output->rows);
    SPILL_STORE_VECTOR(&output->function_ranges, &sweep->function_ranges);
    SPILL_STORE_VECTOR(&output->call_sites, &sweep->packed_call_sites);
    SPILL_STORE_VECTOR(&output->inlined_calls, &sweep->inlined_calls);
    spill_buffer_finish(&output->function_ranges);
    spill_buffer_finish(&output->call_sites);
    spill_buffer_finish(&output->inlined_calls);

    location_cursor_free(&sweep->locations);
    for (size_t i = 0; sweep->suspended && i < sweep->contents.functions.count; i++)
        free_open_function(&sweep->suspended[i]);
    memory_free(sweep->suspended);
    sweep->suspended = nullptr;
}
