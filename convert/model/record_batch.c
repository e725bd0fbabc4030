#include "convert/model/record_batch.h"

#include "format/index/layout.h"

enum record_kind {
    RECORDS_FUNCTIONS,
    RECORDS_UNVERIFIED,
    RECORDS_SEQUENCES,
    RECORDS_VARIABLES,
    RECORD_KIND_COUNT
};

static struct sorter *get_sorter(struct model *model, enum record_kind kind)
{
    struct sorter *sorters[] = {&model->functions, &model->unverified_functions, &model->sequences,
                                &model->variables};
    return sorters[kind];
}

struct record_batch *record_batch_take(struct model *model)
{
    HOLD_MUTEX(&model->batch_mutex);
    struct record_batch *batch = model->idle_batches;
    if (batch)
        model->idle_batches = batch->next_idle;
    else
        batch = ALLOCATE_ZEROED(struct record_batch, 1);
    batch->model = model;
    batch->declarations.count = 0;
    batch->find_declaration = nullptr;
    return batch;
}

void record_batch_return(struct record_batch *batch, bool commits)
{
    struct model *model = batch->model;
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        if (!commits)
            sorter_batch_truncate(&batch->records[kind], batch->committed_counts[kind]);
        sorter_add_if_full(get_sorter(model, kind), &batch->records[kind],
                           model->conversion->run_size);
        batch->committed_counts[kind] = batch->records[kind].offsets.count;
    }
    HOLD_MUTEX(&model->batch_mutex);
    batch->next_idle = model->idle_batches;
    model->idle_batches = batch;
}

void model_flush_batches(struct model *model)
{
    while (model->idle_batches) {
        struct record_batch *batch = model->idle_batches;
        model->idle_batches = batch->next_idle;
        VECTOR_FREE(&batch->declarations);
        flattener_free(&batch->flattener);
        VECTOR_FREE(&batch->own_ranges);
        VECTOR_FREE(&batch->inline_ranges);
        inline_tree_free(&batch->tree);
        VECTOR_FREE(&batch->call_indexes);
        VECTOR_FREE(&batch->visible_calls);
        VECTOR_FREE(&batch->declaration_numbering.entries);
        VECTOR_FREE(&batch->file_numbering.entries);
        VECTOR_FREE(&batch->packed_declarations);
        VECTOR_FREE(&batch->packed_files);
        VECTOR_FREE(&batch->packed_body);
        VECTOR_FREE(&batch->packed_record);
        for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++)
            sorter_add_rest(get_sorter(model, kind), &batch->records[kind]);
        memory_free(batch);
    }
}

bool model_is_address_unverified(const struct model *model, uint64_t address)
{
    return (address <= 1 && model->binary->type != BINARY_RELOCATABLE) ||
           (model->layout->overlays.count &&
            interval_map_find(&model->layout->shared_addresses,
                              address + model->layout->debug_file_shift));
}

static void start_record(struct record_batch *batch)
{
    batch->declaration_numbering.generation++;
    batch->declaration_numbering.count = 0;
    batch->file_numbering.generation++;
    batch->packed_declarations.count = batch->packed_files.count = 0;
    batch->packed_body.count = batch->packed_record.count = 0;
}

/* Returns whether `number` is new in this record. */
ALWAYS_INLINE bool assign_local_index(struct local_numbering *numbering, uint32_t number)
{
    while (UNLIKELY(numbering->entries.count <= number))
        VECTOR_PUSH(&numbering->entries, (struct local_index){});
    struct local_index *entry = &numbering->entries.items[number];
    if (entry->generation == numbering->generation)
        return false;
    *entry = (struct local_index){numbering->generation, numbering->count++};
    return true;
}

/* A huge index is malformed or rare, so it may be listed more than once. */
ALWAYS_INLINE void list_file(struct record_batch *batch, uint32_t file)
{
    if (file > UINT16_MAX || assign_local_index(&batch->file_numbering, file))
        byte_vector_append_ulebs(&batch->packed_files, &(uint64_t){file}, 1);
}

/* Returns its index in the record. */
static uint32_t list_declaration(struct record_batch *batch, uint64_t handle)
{
    uint32_t index = batch->find_declaration ? batch->find_declaration(batch->context, handle)
                                             : (uint32_t)handle;
    if (assign_local_index(&batch->declaration_numbering, index)) {
        byte_vector *packed = &batch->packed_declarations;
        uint8_t *end = VECTOR_RESERVE(packed, (size_t)PACKED_DECLARATION_SIZE_MAX);
        packed->count =
            (size_t)(declaration_pack(end, &batch->declarations.items[index]) - packed->items);
    }
    return batch->declaration_numbering.entries.items[index].index;
}

static struct cursor view_bytes(const byte_vector *bytes)
{
    return cursor_create(bytes->items, bytes->count, false);
}

/* Adds a call to the tree, after those around it that are not there yet. Returns its index there
 * plus one. */
static uint32_t add_visible_call(struct record_batch *batch,
                                 const struct extracted_function *function, uint32_t call,
                                 uint64_t base)
{
    uint32_t *indexes = batch->call_indexes.items;
    u32_vector *visible = &batch->visible_calls;
    size_t first_new = visible->count;
    for (uint32_t outer = call; outer && !indexes[outer]; outer = function->calls[outer - 1].parent)
        VECTOR_PUSH(visible, outer);
    for (size_t i = visible->count; i-- > first_new;) {
        const struct extracted_call *source = &function->calls[visible->items[i] - 1];
        list_file(batch, source->file);
        struct inlined_call packed = {
            .parent = indexes[source->parent],
            .declaration = list_declaration(batch, source->declaration),
            .file = source->file,
            .line = source->line,
            .column = source->column,
            .discriminator = source->discriminator,
            .start_plus_one =
                source->has_low_pc && source->low_pc != UINT64_MAX ? source->low_pc + 1 - base : 0,
        };
        VECTOR_PUSH(&batch->tree.calls, packed);
        indexes[visible->items[i]] = (uint32_t)batch->tree.calls.count;
    }
    return indexes[call];
}

/* Most inlined calls have no code of their own, and only those that have some are kept. */
static void build_inline_tree(struct record_batch *batch, const struct extracted_function *function,
                              const struct interval *range, uint64_t base)
{
    batch->tree.calls.count = batch->tree.ranges.count = 0;
    size_t next = interval_map_seek(&batch->inline_ranges, range->start);
    for (uint64_t address = range->start; address < range->end;) {
        uint64_t until = range->end;
        const struct interval *call =
            interval_map_advance(&batch->inline_ranges, &next, address, &until);
        struct inline_range inline_range = {
            (uint32_t)(address - range->start),
            call ? add_visible_call(batch, function, call->value, base) : 0};
        VECTOR_PUSH(&batch->tree.ranges, inline_range);
        address = until;
    }
    while (batch->visible_calls.count)
        batch->call_indexes.items[batch->visible_calls.items[--batch->visible_calls.count]] = 0;
}

static void add_function_range(struct record_batch *batch,
                               const struct extracted_function *function,
                               const struct interval *range)
{
    const struct model *model = batch->model;
    uint64_t shift = model->layout->debug_file_shift;
    uint64_t base = function->has_low_pc ? function->low_pc : range->start;
    bool is_unverified =
        range->start < function->unverified_end || model_is_address_unverified(model, range->start);
    start_record(batch);
    list_declaration(batch, function->declaration);
    build_inline_tree(batch, function, range, base);
    inline_tree_pack(&batch->packed_body, &batch->tree);
    struct function_record record = {
        .start = range->start + shift,
        .end = range->end + shift,
        .priority = function->priority,
        .base = base + shift,
        .table = function->table,
        .flags = (function->has_low_pc ? FUNCTION_HAS_LOW_PC : 0U) |
                 (is_unverified ? FUNCTION_IS_UNVERIFIED : 0U),
        .declarations = view_bytes(&batch->packed_declarations),
        .files = view_bytes(&batch->packed_files),
        .calls = view_bytes(&batch->packed_body),
    };
    function_record_pack(&batch->packed_record, &record);
    sorter_batch_add_address(
        &batch->records[is_unverified ? RECORDS_UNVERIFIED : RECORDS_FUNCTIONS], record.start,
        batch->packed_record.items, batch->packed_record.count);
}

bool record_batch_add_function(struct record_batch *batch,
                               const struct extracted_function *function)
{
    /* A later call has the greater priority, so it hides the one around it. */
    flatten_intervals(&batch->flattener, function->ranges, function->range_count,
                      &batch->own_ranges);
    flatten_intervals(&batch->flattener, function->call_ranges, function->call_range_count,
                      &batch->inline_ranges);
    while (batch->call_indexes.count <= function->call_count)
        VECTOR_PUSH(&batch->call_indexes, 0);
    uint64_t free_count = CALL_COPIES_FACTOR * (function->call_count + function->call_range_count +
                                                function->range_count);
    VECTOR_FOR_EACH (range, &batch->own_ranges) {
        if (range->end - range->start > UINT32_MAX)
            return false;
        add_function_range(batch, function, range);
        uint64_t call_count = batch->tree.calls.count;
        if (call_count > free_count &&
            !model_charge_repeated_calls(batch->model, call_count - free_count))
            break;
        free_count -= MIN(free_count, call_count);
    }
    return true;
}

/* Whether something in an overlay could claim a copy of the sequence that is moved there. */
static bool may_belong_to_overlay(const struct model *model, const struct sequence_record *record,
                                  const struct overlay *overlay)
{
    if (record->start - overlay->link_address >= overlay->size ||
        record->end - overlay->link_address > overlay->size)
        return false;
    const struct model_symbol *symbol =
        find_code_symbol(&model->symbol_map->symbols, record->end - 1 + overlay->shift);
    const uint64_t key[] = {record->table, record->start + overlay->shift};
    return record->end - overlay->link_address == overlay->size ||
           (symbol && symbol->address + symbol->extent == record->end + overlay->shift) ||
           intern_table_find(&model->overlay_starts, key, sizeof key);
}

void record_batch_add_sequence(struct record_batch *batch,
                               const struct extracted_sequence *sequence)
{
    const struct model *model = batch->model;
    uint64_t shift = model->layout->debug_file_shift;
    struct sequence_record record = {.start = sequence->rows->address + shift,
                                     .end = sequence->end + shift,
                                     .position = sequence->position,
                                     .table = sequence->table,
                                     .flags = sequence->flags,
                                     .first_line = sequence->first_line};
    start_record(batch);
    if (!(sequence->flags & SEQUENCE_IS_DUPLICATE)) {
        record.row_count = line_rows_pack(&batch->packed_body, sequence->rows, sequence->row_count);
        for (size_t i = 0; i < sequence->row_count; i++)
            if (!i || sequence->rows[i].file != sequence->rows[i - 1].file)
                list_file(batch, sequence->rows[i].file);
    }
    record.files = view_bytes(&batch->packed_files);
    record.rows = view_bytes(&batch->packed_body);
    byte_vector *packed = &batch->packed_record;
    sequence_record_pack(packed, &record);
    struct sorter_batch *records = &batch->records[RECORDS_SEQUENCES];
    sorter_batch_add_address(records, record.start, packed->items, packed->count);
    if (record.flags & SEQUENCE_IS_UNVERIFIED)
        VECTOR_FOR_EACH (overlay, &model->layout->overlays)
            if (may_belong_to_overlay(model, &record, overlay))
                sorter_batch_add_address(records, record.start + overlay->shift, packed->items,
                                         packed->count);
}

void record_batch_add_variable(struct record_batch *batch, uint64_t address, uint64_t rank,
                               const struct unit_declaration *declaration)
{
    uint8_t packed[ULEB_SIZE_MAX + PACKED_DECLARATION_SIZE_MAX];
    uint8_t *end = declaration_pack(store_uleb(packed, rank), declaration);
    sorter_batch_add_address(&batch->records[RECORDS_VARIABLES],
                             address + batch->model->layout->debug_file_shift, packed,
                             (size_t)(end - packed));
}
