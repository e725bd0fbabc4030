/* Go's pclntab as a source of debug information. The runtime needs it for stack traces, so neither
 * `-ldflags='-s -w'` nor `strip` removes it. */
#include "convert/extract/go/function.h"

#include <inttypes.h>

/* The pclntab is about a third of a stripped program. */
static uint64_t estimate_size(const struct object_file *file, uint64_t *work_size)
{
    *work_size = file->size / 3;
    return *work_size;
}

static bool open_tables(struct go_tables *go, struct error *error)
{
    for (size_t i = 0; i < GO_TABLE_COUNT; i++)
        section_data_open(go->file, &go->module.tables[i], error, &go->tables[i]);
    return section_data_open(go->file, &go->module.funcdata, error, &go->funcdata);
}

static bool read_paths(struct go_tables *go, struct error *error, line_table_file_vector *files)
{
    const struct section_data *filetab = &go->tables[GO_FILETAB];
    struct window window = {};
    VECTOR_PUSH(files, (struct line_table_file){});
    for (uint64_t offset = 0; go->path_offsets.count < go->module.file_count;) {
        struct string_view path = section_data_read_string(filetab, &window, offset);
        if (!path.text) {
            section_error_set(error, go->file, filetab->section->name, offset,
                              "path %zu of %" PRIu64 " has no terminator", files->count,
                              go->module.file_count);
            break;
        }
        VECTOR_PUSH(&go->path_offsets, offset);
        VECTOR_PUSH(files, (struct line_table_file){
                               .name = string_ref_create(STRINGS_OF_TABLE_PATHS, offset)});
        offset += path.size + 1;
    }
    VECTOR_FREE(&window.bytes);
    return !error_is_set(error);
}

static void extract_go(void *state, struct model *model, const struct extractor_input *input)
{
    struct go_tables *go = state;
    struct error *error = model->conversion->error;
    go->file = input->file;
    struct function_array table = {.file = go->file,
                                   .names = &go->module.tables[GO_FUNCNAMETAB],
                                   .size = go->file->size,
                                   .context = go};
    if (go_module_read(go->file, error, &go->module) && open_tables(go, error) &&
        read_paths(go, error, &table.files)) {
        model->strings.sections[STRINGS_OF_TABLE_PATHS] =
            (struct string_section){.file = go->file, .section = &go->module.tables[GO_FILETAB]};
        table.function_count = go->module.function_count;
        go_set_function_decoder(&table);
        function_array_extract(&table, model, input);
    }
    VECTOR_FREE(&table.files);
    VECTOR_FREE(&go->path_offsets);
    for (size_t i = 0; i < GO_TABLE_COUNT; i++)
        section_data_close(&go->tables[i]);
    section_data_close(&go->funcdata);
    go_module_free(&go->module);
}

const struct extractor go_extractor = {
    .is_present = go_module_is_present,
    .estimate_size = estimate_size,
    .state_size = sizeof(struct go_tables),
    .extract = extract_go,
};
