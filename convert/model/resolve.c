#include "convert/model/resolve.h"

#include "convert/model/record_batch.h"
#include "convert/model/sequences.h"
#include "format/index/layout.h"
#include "format/object/object_format.h"

enum { SLICE_ROW_COUNT = 16 << 10, SLICE_SIZE = 1 << 20 };

struct gathered_record {
    uint64_t start;
    size_t offset, size;
};

/* A sorter with its next record at hand. */
struct record_source {
    struct sorter *sorter;
    struct sorted_record next;
    uint64_t next_address; /* UINT64_MAX at the end, where no record starts */
    byte_vector bytes;     /* the payloads of the current cluster */
    VECTOR(struct gathered_record) records;
};

struct merge {
    struct model *model;
    struct record_source functions, sequences;
    struct cluster cluster;
    struct slice_contents contents;
    uint64_t slice_start, slice_row_count;
};

static void advance_source(struct record_source *source)
{
    source->next_address = sorter_read(source->sorter, &source->next)
                               ? sorted_record_get_address(&source->next)
                               : UINT64_MAX;
}

/* Returns the record's end. Both kinds start with their size. */
static uint64_t gather_record(struct record_source *source)
{
    struct cursor payload = source->next.payload;
    size_t size = cursor_get_remaining(&payload);
    VECTOR_PUSH(&source->records,
                (struct gathered_record){source->next_address, source->bytes.count, size});
    VECTOR_APPEND(&source->bytes, payload.at, size);
    uint64_t end = source->next_address + cursor_read_uleb(&payload);
    advance_source(source);
    return end;
}

static struct cursor get_payload(const struct record_source *source,
                                 const struct gathered_record *record)
{
    return cursor_create(source->bytes.items + record->offset, record->size, false);
}

static int compare_sequences(const void *left, const void *right)
{
    const struct sequence_record *a = &((const struct sequence_candidate *)left)->record;
    const struct sequence_record *b = &((const struct sequence_candidate *)right)->record;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->position, b->position);
}

/* Gathers the cluster that starts at `start`, and returns its end. */
static uint64_t gather_cluster(struct merge *merge, uint64_t start)
{
    struct record_source *functions = &merge->functions;
    struct record_source *sequences = &merge->sequences;
    functions->records.count = functions->bytes.count = sequences->records.count =
        sequences->bytes.count = 0;
    uint64_t end = start + 1;
    while (MIN(functions->next_address, sequences->next_address) < end) {
        uint64_t record_end = gather_record(functions->next_address < end ? functions : sequences);
        end = MAX(end, record_end);
    }
    struct cluster *cluster = &merge->cluster;
    cluster->functions.count = cluster->sequences.count = 0;
    VECTOR_FOR_EACH (record, &functions->records)
        VECTOR_PUSH(&cluster->functions, (struct function_candidate){
                                             .record = function_record_unpack(
                                                 record->start, get_payload(functions, record))});
    VECTOR_FOR_EACH (record, &sequences->records) {
        VECTOR_PUSH(&cluster->sequences, (struct sequence_candidate){
                                             .record = sequence_record_unpack(
                                                 record->start, get_payload(sequences, record))});
        cluster->work_limit.input_size += VECTOR_LAST(&cluster->sequences).record.row_count;
    }
    if (cluster->sequences.count > 1)
        qsort(cluster->sequences.items, cluster->sequences.count, sizeof *cluster->sequences.items,
              compare_sequences);
    return end;
}

/* Returns the file's ID. Index 0 is no file before DWARF 5, so a table need not have it. */
static uint32_t use_file(struct model *model, uint32_t table, uint32_t file)
{
    uint32_t id = source_files_get_id(&model->source_files, table, file);
    if (!id && table && file && !model->unknown_file.table) {
        model->unknown_file.table = table;
        model->unknown_file.file = file;
    }
    if (!source_files_is_used(&model->source_files, id) && id)
        source_files_mark_used(&model->source_files, id);
    return id;
}

static void use_files(struct model *model, uint32_t table, struct cursor files)
{
    while (cursor_get_remaining(&files))
        use_file(model, table, (uint32_t)cursor_read_uleb(&files));
}

/* Interns a function's declarations across all units, and appends each ID plus one, then 0. Returns
 * the ID of the function's own. */
static uint32_t add_declarations(struct model *model, struct cursor declarations,
                                 byte_vector *bytes)
{
    uint32_t first_id = UINT32_MAX;
    while (cursor_get_remaining(&declarations)) {
        struct unit_declaration local = model_unpack_declaration(model, &declarations, true);
        struct declaration declaration = {local.linkage_name, local.name,
                                          use_file(model, local.table, local.file), local.line};
        uint32_t id = intern_table_add(&model->declarations, &declaration, sizeof declaration);
        first_id = first_id == UINT32_MAX ? id : first_id;
        byte_vector_append_ulebs(bytes, &(uint64_t){id + 1}, 1);
    }
    VECTOR_PUSH(bytes, 0);
    return first_id;
}

static void add_function(struct merge *merge, struct function_candidate *function,
                         uint64_t owned_start)
{
    struct model *model = merge->model;
    const struct function_record *record = &function->record;
    byte_vector *bytes = &merge->contents.bytes;
    size_t offset = bytes->count;
    uint32_t declaration_id = add_declarations(model, record->declarations, bytes);
    VECTOR_APPEND(bytes, record->calls.at, cursor_get_remaining(&record->calls));
    use_files(model, record->table, record->files);
    VECTOR_PUSH(&merge->contents.functions,
                (struct slice_function){record->start, record->end, record->base, (uint32_t)offset,
                                        (uint32_t)(bytes->count - offset), record->table,
                                        record->flags & FUNCTION_HAS_LOW_PC});
    function->slice_index_plus_one = (uint32_t)merge->contents.functions.count;
    if ((function->sequence_count > 1 || record->flags & FUNCTION_IS_UNVERIFIED) &&
        owned_start == record->start &&
        find_symbol_group(&model->symbol_map->symbols, record->start).count > 1)
        VECTOR_PUSH(&model->folded_functions,
                    (struct folded_function){record->start, declaration_id});
}

static void add_sequence(struct merge *merge, struct sequence_candidate *sequence)
{
    const struct sequence_record *record = &sequence->record;
    byte_vector *bytes = &merge->contents.bytes;
    size_t size = cursor_get_remaining(&record->rows);
    VECTOR_PUSH(&merge->contents.sequences,
                (struct slice_sequence){record->start, record->end, (uint32_t)bytes->count,
                                        (uint32_t)size, record->table});
    VECTOR_APPEND(bytes, record->rows.at, size);
    use_files(merge->model, record->table, record->files);
    sequence->slice_index_plus_one = (uint32_t)merge->contents.sequences.count;
}

static void end_slice(struct merge *merge, uint64_t end)
{
    struct slice slice = {.start = merge->slice_start, .end = end};
    if (merge->contents.bytes.count > UINT32_MAX)
        error_set(merge->model->conversion->error, ERROR_LIMIT,
                  "%s: the functions and sequences that overlap at one address range are over the "
                  "limit of 4 GiB",
                  merge->model->binary->path);
    slice_store(&slice, &merge->contents);
    VECTOR_PUSH(&merge->model->slices, slice);
    merge->slice_start = end;
    merge->slice_row_count = 0;
}

static void add_cluster_to_slice(struct merge *merge)
{
    struct cluster *cluster = &merge->cluster;
    struct slice_contents *contents = &merge->contents;
    uint64_t first_function =
        cluster->function_owners.count ? cluster->function_owners.items->start : UINT64_MAX;
    uint64_t first_line =
        cluster->line_owners.count ? cluster->line_owners.items->start : UINT64_MAX;
    uint64_t start = MIN(first_function, first_line);
    if (start != UINT64_MAX && ((merge->slice_row_count > SLICE_ROW_COUNT && start == first_line) ||
                                contents->bytes.count > SLICE_SIZE))
        end_slice(merge, start);
    VECTOR_FOR_EACH (owner, &cluster->function_owners) {
        struct function_candidate *function = &cluster->functions.items[owner->value];
        if (!model_needs_range(merge->model, owner->start, owner->end))
            continue;
        if (!function->slice_index_plus_one)
            add_function(merge, function, owner->start);
        VECTOR_PUSH(
            &contents->function_owners,
            (struct interval){owner->start, owner->end, function->slice_index_plus_one - 1});
    }
    VECTOR_FOR_EACH (owner, &cluster->line_owners) {
        struct sequence_candidate *sequence = &cluster->sequences.items[owner->value];
        if (!sequence->slice_index_plus_one)
            add_sequence(merge, sequence);
        VECTOR_PUSH(&contents->line_owners, (struct interval){owner->start, owner->end,
                                                              sequence->slice_index_plus_one - 1});
        merge->slice_row_count += sequence->record.row_count;
    }
}

static void fill_probes(const struct cluster *cluster)
{
    VECTOR_FOR_EACH (probe, &cluster->model->probes) {
        const struct interval *owner = interval_map_find(&cluster->line_owners, probe->address);
        const struct sequence_candidate *sequence =
            owner ? &cluster->sequences.items[owner->value] : nullptr;
        const struct function_candidate *function =
            sequence && sequence->is_own ? cluster_find_function(cluster, sequence->record.start)
                                         : nullptr;
        if (sequence)
            *probe =
                (struct address_probe){probe->address, sequence->record.start, sequence->record.end,
                                       function ? function->record.priority : 0};
    }
}

static void merge_records(struct model *model)
{
    struct merge merge = {
        .model = model,
        .functions = {.sorter = &model->functions},
        .sequences = {.sorter = &model->sequences},
        .cluster = {.model = model,
                    .work_limit =
                        work_limit_create("line rows at shared addresses", model->binary->path, 0,
                                          model->conversion->error)},
    };
    advance_source(&merge.functions);
    advance_source(&merge.sequences);
    while (!conversion_has_failed(model->conversion)) {
        uint64_t start = MIN(merge.functions.next_address, merge.sequences.next_address);
        if (start == UINT64_MAX)
            break;
        if (!model_needs_range(model, start, gather_cluster(&merge, start)))
            continue;
        cluster_choose_functions(&merge.cluster);
        cluster_choose_sequences(&merge.cluster);
        fill_probes(&merge.cluster);
        if (model_get_detail(model) == DETAIL_FUNCTIONS)
            merge.cluster.line_owners.count = 0;
        add_cluster_to_slice(&merge);
    }
    end_slice(&merge, UINT64_MAX);
    struct record_source *sources[] = {&merge.functions, &merge.sequences};
    for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
        VECTOR_FREE(&sources[i]->bytes);
        VECTOR_FREE(&sources[i]->records);
    }
    cluster_free(&merge.cluster);
    slice_contents_free(&merge.contents);
}

/* Of the variables at the source's next address, the first unit's that has a line; or no line. */
static struct unit_declaration take_best_variable(struct model *model,
                                                  struct record_source *variables, bool has_symbol)
{
    struct unit_declaration best = {};
    uint64_t best_rank = UINT64_MAX;
    for (uint64_t address = variables->next_address; variables->next_address == address;
         advance_source(variables)) {
        struct cursor payload = variables->next.payload;
        uint64_t rank = cursor_read_uleb(&payload);
        struct unit_declaration declaration = has_symbol && rank < best_rank
                                                  ? model_unpack_declaration(model, &payload, false)
                                                  : (struct unit_declaration){};
        if (declaration.line) {
            best = declaration;
            best_rank = rank;
        }
    }
    return best;
}

/* The symbols at a variable's address take its declaration. */
static void match_variables(struct model *model)
{
    const model_symbol_vector *symbols = &model->symbol_map->symbols;
    struct record_source variables = {.sorter = &model->variables};
    advance_source(&variables);
    for (uint32_t index = 0; variables.next_address != UINT64_MAX;) {
        uint64_t address = variables.next_address;
        while (index < symbols->count && symbols->items[index].address < address)
            index++;
        bool has_symbol = index < symbols->count && symbols->items[index].address == address;
        struct unit_declaration declaration = take_best_variable(model, &variables, has_symbol);
        for (;
             declaration.line && index < symbols->count && symbols->items[index].address == address;
             index++)
            VECTOR_PUSH(
                &model->symbol_locations,
                (struct symbol_location){
                    index, use_file(model, declaration.table, declaration.file), declaration.line});
    }
}

void model_resolve(struct model *model)
{
    model_flush_batches(model);
    if (!model->probes.count)
        string_store_finish_adding(&model->strings);
    merge_records(model);
    if (!model->binary->format->has_data_address_space)
        match_variables(model);
    intern_table_finish_adding(&model->declarations);
}
