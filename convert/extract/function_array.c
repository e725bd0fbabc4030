#include "convert/extract/function_array.h"

#include "convert/model/liveness.h"
#include "convert/model/resolve.h"
#include "format/index/layout.h"
#include "format/index/strings.h"

#include <inttypes.h>

enum { FUNCTIONS_PER_SLICE = 256 };

struct table_pass {
    const struct function_array *table;
    struct model *model;
    struct section_data names;
    uint32_t line_table_id;
    struct work_limit work_limit;
    _Atomic uint64_t next_index;
    pthread_mutex_t mutex; /* guards `symbols` */
    struct object_symbols *symbols;
};

struct table_worker {
    struct table_pass *pass;
    void *scratch;
    struct table_function function;
    struct window name_window;
};

struct string_view section_data_read_string(const struct section_data *data, struct window *window,
                                            uint64_t offset)
{
    for (size_t min_size = 1;;) {
        struct cursor at = section_data_peek(data, window, offset, min_size);
        size_t size = strnlen((const char *)at.at, cursor_get_remaining(&at));
        if (size > STRING_SIZE_MAX || (size == cursor_get_remaining(&at) && size < min_size))
            return (struct string_view){};
        if (size < cursor_get_remaining(&at))
            return (struct string_view){(const char *)at.at, size};
        min_size = 2 * size;
    }
}

void table_function_add_row(struct table_function *function, struct line_row row)
{
    if (function->rows.count && VECTOR_LAST(&function->rows).address == row.address)
        function->rows.count--;
    VECTOR_PUSH(&function->rows, row);
}

static bool add_symbol(struct table_worker *worker, struct error *error)
{
    struct table_pass *pass = worker->pass;
    struct table_function *function = &worker->function;
    struct string_view name =
        section_data_read_string(&pass->names, &worker->name_window, function->name_offset);
    if (!name.text)
        return section_error_set(error, pass->table->file, pass->table->names->name,
                                 function->name_offset,
                                 "the name of the function at %#" PRIx64
                                 " has no terminator within the table and the limit of 16 MiB",
                                 function->start);
    function->decoded_size += name.size;
    if (!name.size)
        return true;
    HOLD_MUTEX(&pass->mutex);
    VECTOR_PUSH(&pass->symbols->list,
                (struct object_symbol){.address = function->start,
                                       .size = function->end - function->start,
                                       .limit = function->end,
                                       .name = (uint32_t)pass->symbols->strings.count,
                                       .code = true});
    VECTOR_APPEND(&pass->symbols->strings, name.text, name.size + 1);
    return true;
}

static void add_declaration(const struct table_pass *pass, struct record_batch *batch,
                            struct unit_declaration declaration)
{
    declaration.table = declaration.file ? pass->line_table_id : 0;
    VECTOR_PUSH(&batch->declarations, declaration);
}

static void add_records(const struct table_pass *pass, struct record_batch *batch, uint64_t index,
                        struct table_function *function)
{
    batch->declarations.count = 0;
    add_declaration(pass, batch,
                    (struct unit_declaration){
                        .name = string_ref_create(STRINGS_OF_TABLE_NAMES, function->name_offset),
                        .file = function->file,
                        .line = function->line});
    for (size_t i = 0; i < function->calls.count; i++) {
        function->calls.items[i].declaration = i + 1;
        add_declaration(pass, batch, function->callees.items[i]);
    }
    record_batch_add_function(
        batch, &(struct extracted_function){
                   .priority = index + 1,
                   .low_pc = function->start,
                   .has_low_pc = true,
                   .table = pass->line_table_id,
                   .ranges = &(struct ranked_interval){function->start, function->end, 1, 1},
                   .range_count = 1,
                   .calls = function->calls.items,
                   .call_count = function->calls.count,
                   .call_ranges = function->call_ranges.items,
                   .call_range_count = function->call_ranges.count});
    record_batch_add_sequence(
        batch, &(struct extracted_sequence){.rows = function->rows.items,
                                            .row_count = function->rows.count,
                                            .end = function->end,
                                            .position = index,
                                            .table = pass->line_table_id,
                                            .first_line = function->rows.items->line});
}

/* A malformed function is omitted, if an incomplete index is allowed. */
static void extract_function(struct table_worker *worker, struct record_batch *batch,
                             uint64_t index, struct error *error)
{
    struct table_pass *pass = worker->pass;
    const struct function_array *table = pass->table;
    struct table_function *function = &worker->function;
    function->rows.count = function->calls.count = 0;
    function->callees.count = function->call_ranges.count = 0;
    function->start = function->end = function->decoded_size = 0;
    function->file = function->line = 0;
    if (!table->decode_function(table->context, worker->scratch, index, error, function) ||
        (function->start < function->end && !add_symbol(worker, error))) {
        conversion_report_missing(pass->model->conversion, MISSING_UNITS, error);
        *error = (struct error){};
    } else if (function->start < function->end && function->rows.count) {
        add_records(pass, batch, index, function);
    }
    work_limit_charge(&pass->work_limit, function->decoded_size);
}

static void run_worker(void *context, size_t)
{
    struct table_pass *pass = context;
    const struct function_array *table = pass->table;
    struct conversion *conversion = pass->model->conversion;
    struct table_worker worker = {.pass = pass,
                                  .scratch = memory_allocate_zeroed(1, table->scratch_size),
                                  .name_window = {.read_size = 1 << 10}};
    struct error error = {};
    for (uint64_t first; (first = atomic_fetch_add(&pass->next_index, FUNCTIONS_PER_SLICE)) <
                             table->function_count &&
                         !conversion_has_failed(conversion);) {
        uint64_t end = MIN(first + FUNCTIONS_PER_SLICE, table->function_count);
        struct record_batch *batch = record_batch_take(pass->model);
        for (uint64_t index = first; index < end && !conversion_has_failed(conversion); index++)
            extract_function(&worker, batch, index, &error);
        record_batch_return(batch, true);
        conversion_advance(conversion,
                           conversion->work_total / table->function_count * (end - first));
    }
    table->free_scratch(worker.scratch);
    memory_free(worker.scratch);
    VECTOR_FREE(&worker.name_window.bytes);
    VECTOR_FREE(&worker.function.rows);
    VECTOR_FREE(&worker.function.calls);
    VECTOR_FREE(&worker.function.callees);
    VECTOR_FREE(&worker.function.call_ranges);
}

void function_array_extract(const struct function_array *table, struct model *model,
                            const struct extractor_input *input)
{
    struct conversion *conversion = model->conversion;
    struct table_pass pass = {
        .table = table,
        .model = model,
        .line_table_id = source_files_add_table(&model->source_files),
        .work_limit = work_limit_create("functions' names, lines and inlined calls",
                                        table->file->path, table->size, conversion->error),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .symbols = input->function_symbols,
    };
    model->strings.sections[STRINGS_OF_TABLE_NAMES] =
        (struct string_section){.file = table->file, .section = table->names};
    source_files_fill_table(&model->source_files, pass.line_table_id, table->files.items,
                            table->files.count, 0, false);
    if (section_data_open(table->file, table->names, conversion->error, &pass.names))
        parallel_for(conversion->jobs, conversion->jobs, run_worker, &pass);
    section_data_close(&pass.names);
    if (!conversion_has_failed(conversion))
        input->read_symbols.run(input->read_symbols.context);
    object_symbols_free(input->function_symbols);
    if (!conversion_has_failed(conversion))
        model_verify_functions(model);
    if (!conversion_has_failed(conversion))
        model_resolve(model);
    if (!conversion_has_failed(conversion))
        conversion->report->missing |= MISSING_SUBSTITUTED;
}
