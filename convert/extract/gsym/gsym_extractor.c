/* A GSYM file as a source of debug information. */
#include "convert/extract/gsym/function.h"
#include "format/object/object_format.h"

static bool is_present(const struct object_file *file)
{
    return file->format == &gsym_format;
}

static uint64_t estimate_size(const struct object_file *file, uint64_t *work_size)
{
    *work_size = file->size;
    return file->size;
}

static string_ref read_string_ref(struct cursor *at)
{
    uint64_t offset = cursor_read_uint(at, 4);
    return offset ? string_ref_create(STRINGS_OF_TABLE_NAMES, offset) : 0;
}

static void read_files(struct gsym_tables *gsym)
{
    struct window window = {};
    VECTOR_PUSH(&gsym->files, (struct line_table_file){});
    for (uint64_t i = 1; i < gsym->header.file_count; i++) {
        struct cursor at =
            section_data_peek(&gsym->data, &window, gsym->header.files_offset + (8 * i), 8);
        struct line_table_file file = {};
        file.directory = read_string_ref(&at);
        file.name = read_string_ref(&at);
        VECTOR_PUSH(&gsym->files, file);
    }
    VECTOR_FREE(&window.bytes);
}

static void extract_gsym(void *state, struct model *model, const struct extractor_input *input)
{
    struct gsym_tables *gsym = state;
    const struct object_file *file = input->file;
    struct error *error = model->conversion->error;
    if (gsym_read_header(file, error, &gsym->header) &&
        section_data_open(file, &file->sections[1], error, &gsym->data)) {
        gsym->strings = create_stored_section("the string table", gsym->header.strings_offset,
                                              gsym->header.strings_size);
        read_files(gsym);
        struct function_array table = {.file = file,
                                       .names = &gsym->strings,
                                       .function_count = gsym->header.function_count,
                                       .size = file->size,
                                       .files = gsym->files,
                                       .context = gsym};
        gsym_set_function_decoder(&table);
        function_array_extract(&table, model, input);
    }
    VECTOR_FREE(&gsym->files);
    section_data_close(&gsym->data);
}

const struct extractor gsym_extractor = {
    .is_present = is_present,
    .estimate_size = estimate_size,
    .state_size = sizeof(struct gsym_tables),
    .extract = extract_gsym,
};
