/* DWARF as a source of debug information: the passes over a binary's units and line tables, in
 * order. */
#include "convert/debug_files/debug_files.h"
#include "convert/extract/dwarf/info_pass.h"
#include "convert/extract/dwarf/line_pass.h"
#include "convert/extract/dwarf/split.h"
#include "convert/extract/dwarf/unit_map.h"
#include "convert/extract/extractor.h"
#include "convert/model/liveness.h"
#include "convert/model/record_batch.h"
#include "convert/model/resolve.h"
#include "convert/symtab/section_map.h"
#include "format/index/layout.h"

#include <inttypes.h>

static uint64_t get_stored_size(const struct object_file *file, const char *name)
{
    const struct object_section *section = object_file_find_dwarf(file, name);
    return section ? section->size : 0;
}

static uint64_t estimate_size(const struct object_file *file, uint64_t *work_size)
{
    uint64_t size = get_stored_size(file, "info") + get_stored_size(file, "line");
    /* Large split units may be behind small skeletons, and each has its addresses here. */
    *work_size = size + 8 * get_stored_size(file, "addr");
    return size;
}

static void open_files(struct dwarf_state *state, const struct object_file *main_file)
{
    struct dwarf_file *files = state->files;
    for (enum dwarf_file_kind kind = 0; kind < DWARF_FILE_DWO; kind++)
        files[kind] = (struct dwarf_file){.kind = kind,
                                          .reference_space = get_reference_space(kind),
                                          .main = &files[DWARF_FILE_MAIN]};
    files[DWARF_FILE_MAIN].object = main_file;
    section_map_build(main_file, true, &state->code_sections);
    for (uint64_t *end = &files[DWARF_FILE_MAIN].tombstone_end;
         may_be_low_tombstone(state, *end) && !interval_map_find(&state->code_sections, *end);)
        ++*end;

    struct conversion *conversion = state->conversion;
    struct error reason = {};
    enum debug_file_status status =
        debug_files_find_supplement(main_file, conversion->options, &reason,
                                    &conversion->report->supplement_id, &state->supplement);
    bool is_missing = status != DEBUG_FILE_FOUND && status != DEBUG_FILE_UNNEEDED;
    if (status == DEBUG_FILE_FOUND) {
        files[DWARF_FILE_SUPPLEMENT].object = &state->supplement;
        conversion_limit_output_access(conversion, &state->supplement);
    }
    if (is_missing)
        conversion_report_missing(conversion, MISSING_SUPPLEMENT, &reason);
    dwarf_state_attach_strings(state, DWARF_FILE_MAIN, false);
    dwarf_state_attach_strings(state, DWARF_FILE_SUPPLEMENT, is_missing);
}

static void read_units(struct dwarf_state *state, enum dwarf_file_kind kind,
                       struct background_task task)
{
    struct dwarf_file *file = &state->files[kind];
    unsigned jobs = state->conversion->jobs;
    if (file->object && dwarf_state_open_sections(state, file, jobs))
        info_pass_run(&(struct info_pass){
            .state = state,
            .file = file,
            .section = dwarf_file_find_section(file, "info"),
            .unit_offsets = state->selection ? &state->selection->offsets : nullptr,
            .jobs = jobs,
            .background_task = task});
}

/* For a partial conversion: reads the line tables of the selected units. */
static void read_named_tables(struct dwarf_state *state)
{
    pair_vector order = {};
    VECTOR_FOR_EACH (table, &state->tables)
        if (!table->is_read)
            VECTOR_PUSH(&order, (struct pair){.key = table->offset});
    sort_pairs(order.items, order.count);
    u64_vector offsets = {};
    VECTOR_FOR_EACH (entry, &order)
        VECTOR_PUSH(&offsets, entry->key);
    line_pass_run(&(struct line_pass){.state = state, .table_offsets = &offsets});
    VECTOR_FREE(&order);
    VECTOR_FREE(&offsets);
}

/* For a partial conversion: reads the declarations of the unit that has a DIE, and its files. */
static void read_referenced_unit(struct dwarf_state *state, die_ref ref)
{
    const u64_vector *all_offsets = &state->selection->map->offsets;
    struct dwarf_file *file = &state->files[DWARF_FILE_MAIN];
    uint64_t offset =
        all_offsets->items[VECTOR_UPPER_BOUND(all_offsets, die_ref_get_offset(ref)) - 1];
    uint32_t known_count = state->shared_unit_offsets.count;
    if (ref >> DIE_OFFSET_BITS != file->reference_space ||
        intern_table_add_u64(&state->shared_unit_offsets, offset) < known_count)
        return;
    file->shares_functions = true;
    size_t table_count = state->tables.count;
    info_pass_run(&(struct info_pass){.state = state,
                                      .file = file,
                                      .section = dwarf_file_find_section(file, "info"),
                                      .unit_offsets = &(u64_vector){.items = &offset, .count = 1},
                                      .jobs = 1,
                                      .is_shared_only = true});
    if (state->tables.count > table_count)
        line_pass_run(&(struct line_pass){
            .state = state,
            .table_offsets =
                &(u64_vector){.items = &VECTOR_LAST(&state->tables).offset, .count = 1},
            .is_files_only = true});
}

/* The model's `complete_declaration`: follows a chain that left its unit. */
static void complete_declaration(void *context, struct unit_declaration *declaration,
                                 bool is_function)
{
    struct dwarf_state *state = context;
    die_ref start = declaration->continuation;
    bool is_found = true;
    for (int length = 0; declaration->continuation && length < CHAIN_LENGTH_MAX; length++) {
        if (state->selection)
            read_referenced_unit(state, declaration->continuation);
        struct unit_declaration link = {};
        is_found = shared_dies_find(&state->shared_dies, declaration->continuation, &link);
        declaration_inherit(declaration, &link);
    }
    /* A missing file or a malformed unit has been reported as such. */
    bool lacks_name = !is_found && is_function && !declaration->name &&
                      !declaration->linkage_name && !state->conversion->report->missing;
    if (declaration->continuation || lacks_name) {
        struct error error = {};
        section_error_set(
            &error, state->files[DWARF_FILE_MAIN].object, ".debug_info", die_ref_get_offset(start),
            "%s",
            lacks_name
                ? "a function's origin or specification leads here, but to no DW_TAG_subprogram"
                : CHAIN_LIMIT_MESSAGE);
        conversion_report_missing(state->conversion, MISSING_UNITS, &error);
    }
}

/* Before DWARF 5 they are in `.debug_str`, whose decompression can overlap the line pass. */
static void read_build_directories(void *context)
{
    struct model *model = context;
    string_resolver_read(&model->resolver, &model->strings);
}

static void read_line_tables(struct dwarf_state *state)
{
    struct model *model = state->model;
    if (state->selection) {
        read_named_tables(state);
    } else {
        VECTOR_FOR_EACH (table, &state->tables)
            string_resolver_request(&model->resolver, model_get_detail(model) == DETAIL_FUNCTIONS
                                                          ? 0
                                                          : table->build_directory);
        line_pass_run(&(struct line_pass){.state = state,
                                          .file_kind = DWARF_FILE_MAIN,
                                          .background_task = {read_build_directories, model}});
        line_pass_run(&(struct line_pass){
            .state = state, .file_kind = DWARF_FILE_SUPPLEMENT, .is_files_only = true});
    }
    for (uint32_t i = 0; i < state->tables.count && !conversion_has_failed(state->conversion);
         i++) {
        if (!state->tables.items[i].is_read) {
            dwarf_state_report_table(
                state, i + 1, "DW_AT_stmt_list %#" PRIx64 " is not the start of a line table",
                state->tables.items[i].offset);
            break;
        }
    }
}

/* Frees what only the units needed. A partial conversion may come back to them. */
static void finish_units(struct dwarf_state *state)
{
    for (enum dwarf_file_kind kind = 0; kind < DWARF_FILE_DWO && !state->selection; kind++)
        dwarf_file_close_sections(&state->files[kind]);
    VECTOR_FREE(&state->skeletons);
}

static void extract_dwarf(void *memory, struct model *model, const struct extractor_input *input)
{
    struct dwarf_state *state = memory;
    *state = (struct dwarf_state){.model = model,
                                  .conversion = model->conversion,
                                  .selection = input->selection,
                                  .supplement = {.fd = -1},
                                  .package = {.fd = -1}};
    model->complete_declaration = complete_declaration;
    model->extractor_context = state;
    open_files(state, input->file);
    read_units(state, DWARF_FILE_MAIN, input->read_symbols);
    read_units(state, DWARF_FILE_SUPPLEMENT, (struct background_task){});
    if (state->skeletons.count && !conversion_has_failed(state->conversion))
        read_split_units(state);
    finish_units(state);
    if (!conversion_has_failed(state->conversion))
        model_verify_functions(model);
    read_line_tables(state);
    comdat_table_free(&state->comdat);
    if (!conversion_has_failed(state->conversion))
        model_resolve(model);
    shared_dies_free(&state->shared_dies);
    if (model->unknown_file.table)
        dwarf_state_report_table(state, model->unknown_file.table,
                                 "file index %" PRIu32 " is past the end of the line table's files",
                                 model->unknown_file.file);
}

static void check_paths(void *memory)
{
    find_stale_dwo_files(memory);
}

static void close_files(void *memory)
{
    struct dwarf_state *state = memory;
    if (state->model) {
        object_file_close(&state->supplement);
        object_file_close(&state->package);
    }
}

static void free_state(void *memory)
{
    struct dwarf_state *state = memory;
    for (enum dwarf_file_kind kind = 0; kind < DWARF_FILE_DWO; kind++)
        dwarf_file_close_sections(&state->files[kind]);
    VECTOR_FOR_EACH (map, &state->live_code_maps)
        VECTOR_FREE(map);
    VECTOR_FREE(&state->live_code_maps);
    VECTOR_FREE(&state->code_sections);
    VECTOR_FREE(&state->tables);
    intern_table_free(&state->table_keys);
    intern_table_free(&state->shared_unit_offsets);
}

const struct extractor dwarf_extractor = {
    .is_present = object_file_has_dwarf,
    .estimate_size = estimate_size,
    .state_size = sizeof(struct dwarf_state),
    .extract = extract_dwarf,
    .check_paths = check_paths,
    .close_files = close_files,
    .free_state = free_state,
};
