/*
 * Two parallel phases. In the first, one thread reads and numbers the names while the others sweep
 * the slices. In the second, each table is a task, as is each slice of rows and each chunk of
 * names.
 */
#include "convert/write/write.h"

#include "convert/write/functions.h"
#include "convert/write/sources.h"
#include "convert/write/string_table.h"

struct index_writer {
    struct model *model;
    const struct path_table *paths;
    struct index_builder *builder;
    const struct object_file *section_file;
    pair_vector
        sections; /* each key is an address in the index, and each value an index in the file */

    struct string_table_writer name_table;
    struct name_indexes names;
    uint32_t *function_indexes;
    struct swept_slice *slices;
    atomic_size_t next_slice;
    struct row_statistics row_statistics;
    struct huffman_encoder encoders[CODE_COUNT];
};

static void sort_sections(struct index_writer *writer)
{
    const struct object_file *file = writer->section_file;
    for (uint32_t i = 0; i < file->section_count; i++) {
        const struct object_section *section = &file->sections[i];
        if (section->loaded)
            VECTOR_PUSH(&writer->sections,
                        (struct pair){section->address +
                                          address_layout_get_shift(writer->model->layout, section,
                                                                   file != writer->model->binary),
                                      i});
    }
    sort_pairs(writer->sections.items, writer->sections.count);
}

static void number_names(struct index_writer *writer)
{
    const char **section_names = ALLOCATE(const char *, writer->sections.count);
    for (size_t i = 0; i < writer->sections.count; i++)
        section_names[i] = writer->section_file->sections[writer->sections.items[i].value].name;
    model_number_names(writer->model, section_names, writer->sections.count, string_table_add,
                       &writer->name_table, &writer->names);
    string_table_finish_adding(&writer->name_table);
    memory_free((void *)section_names);
    writer->function_indexes =
        write_functions(writer->model, writer->paths, &writer->names, writer->builder);
}

static void run_first_phase(void *context, size_t worker_index)
{
    struct index_writer *writer = context;
    struct model *model = writer->model;
    if (worker_index == 0)
        number_names(writer);
    struct sweep *sweep = sweep_create(model, writer->paths, &writer->row_statistics);
    for (size_t i; (i = atomic_fetch_add(&writer->next_slice, 1)) < model->slices.count;) {
        conversion_advance(model->conversion, 0);
        sweep_slice(sweep, &model->slices.items[i], &writer->slices[i]);
    }
    sweep_destroy(sweep);
}

static void write_symbols(const struct index_writer *writer)
{
    const struct model *model = writer->model;
    struct table_writer table = {.schema = SYMBOL_SCHEMA};
    size_t next_location = 0;
    for (size_t i = 0; i < model->symbol_map->symbols.count; i++) {
        const struct model_symbol *symbol = &model->symbol_map->symbols.items[i];
        struct record record = {{[SYMBOL_ADDRESS] = symbol->address,
                                 [SYMBOL_NAME] = writer->names.symbols[i],
                                 [SYMBOL_EXTENT] = symbol->extent,
                                 [SYMBOL_ENCLOSING] = symbol->enclosing_distance,
                                 [SYMBOL_FLAGS] = symbol->flags}};
        if (next_location < model->symbol_locations.count &&
            model->symbol_locations.items[next_location].symbol_index == i) {
            const struct symbol_location *location =
                &model->symbol_locations.items[next_location++];
            record.at[SYMBOL_FILE] = writer->paths->indexes_by_file_id[location->file_id];
            record.at[SYMBOL_LINE] = location->line;
        } else {
            record.at[SYMBOL_FILE] = path_table_get_symbol_path(writer->paths, symbol);
        }
        table_add(&table, &record);
    }
    index_builder_add_table(writer->builder, PART_SYMBOLS, &table);
}

static void write_paths(const struct path_table *paths, struct index_builder *builder)
{
    string_table_write(paths->paths.items, paths->paths.count, builder, PART_PATH_BLOCKS,
                       PART_PATHS);
    struct table_writer files = {.schema = FILE_SCHEMA};
    VECTOR_FOR_EACH (start, &paths->relative_starts)
        table_add(&files, &(struct record){{[FILE_RELATIVE] = *start}});
    index_builder_add_table(builder, PART_FILES, &files);
    struct table_writer digests = {.schema = SOURCE_DIGEST_SCHEMA};
    VECTOR_FOR_EACH (digest, &paths->digests)
        table_add(&digests, &(struct record){{[SOURCE_DIGEST_PATH] = digest->value,
                                              [SOURCE_DIGEST_MD5] = digest->key}});
    index_builder_add_table(builder, PART_SOURCE_DIGESTS, &digests);
}

static void write_sections(const struct index_writer *writer)
{
    struct table_writer table = {.schema = SECTION_SCHEMA};
    for (size_t i = 0; i < writer->sections.count; i++) {
        const struct object_section *section =
            &writer->section_file->sections[writer->sections.items[i].value];
        table_add(&table, &(struct record){{[SECTION_ADDRESS] = writer->sections.items[i].key,
                                            [SECTION_SIZE] = section->size,
                                            [SECTION_NAME] = writer->names.sections[i],
                                            [SECTION_EXECUTABLE] = section->executable}});
    }
    index_builder_add_table(writer->builder, PART_SECTIONS, &table);
}

static void write_overlays(const struct address_layout *layout, struct index_builder *builder)
{
    struct table_writer table = {.schema = OVERLAY_SCHEMA};
    VECTOR_FOR_EACH (overlay, &layout->overlays)
        table_add(&table,
                  &(struct record){{[OVERLAY_ADDRESS] = overlay->link_address + overlay->shift,
                                    [OVERLAY_SIZE] = overlay->size,
                                    [OVERLAY_LINK_ADDRESS] = overlay->link_address}});
    index_builder_add_table(builder, PART_OVERLAYS, &table);
}

static void write_segments(const struct object_file *binary, struct index_builder *builder)
{
    struct table_writer table = {.schema = SEGMENT_SCHEMA};
    for (size_t i = 0; i < binary->segment_count; i++) {
        const struct object_segment *segment = &binary->segments[i];
        table_add(
            &table,
            &(struct record){{[SEGMENT_ADDRESS] = segment->address,
                              [SEGMENT_SIZE] = segment->size,
                              [SEGMENT_FILE_OFFSET] = binary->debug_only ? 0 : segment->file_offset,
                              [SEGMENT_FILE_SIZE] = binary->debug_only ? 0 : segment->file_size,
                              [SEGMENT_PERMISSIONS] = segment->permissions}});
    }
    index_builder_add_table(builder, PART_SEGMENTS, &table);
}

enum { TASK_INLINED_CALLS, TASK_OTHER_TABLES, TASK_FIRST_SLICE };

static void run_second_phase(void *context, size_t task)
{
    struct index_writer *writer = context;
    const struct model *model = writer->model;
    size_t slice_count = model->slices.count;
    if (task == TASK_INLINED_CALLS) {
        write_inlined_calls(writer->slices, slice_count, writer->function_indexes, writer->builder);
    } else if (task == TASK_OTHER_TABLES) {
        write_function_ranges(writer->slices, slice_count, writer->function_indexes,
                              writer->builder);
        write_symbols(writer);
        write_paths(writer->paths, writer->builder);
        write_sections(writer);
        write_overlays(model->layout, writer->builder);
        write_segments(model->binary, writer->builder);
    } else if (task - TASK_FIRST_SLICE < slice_count) {
        row_slice_encode(&writer->slices[task - TASK_FIRST_SLICE].rows, writer->encoders);
    } else {
        string_table_compress_chunk(&writer->name_table, task - TASK_FIRST_SLICE - slice_count);
    }
}

void write_parts(struct model *model, const struct path_table *paths,
                 const struct object_file *section_file, struct index_builder *builder)
{
    struct index_writer *writer =
        ALLOCATE(struct index_writer, 1); /* too large for a small stack */
    *writer =
        (struct index_writer){.model = model,
                              .paths = paths,
                              .builder = builder,
                              .section_file = section_file,
                              .slices = ALLOCATE_ZEROED(struct swept_slice, model->slices.count)};
    unsigned jobs = model->conversion->jobs;
    sort_sections(writer);
    parallel_for(jobs, jobs, run_first_phase, writer);
    model_prefer_naming_symbols(model, &writer->names);
    intern_table_free(&model->declarations);
    write_embedded_sources(model, paths, builder);
    string_store_free(&model->strings);

    rows_fit_codes(&writer->row_statistics, writer->encoders, builder);
    parallel_for(jobs, TASK_FIRST_SLICE + model->slices.count + writer->name_table.chunks.count,
                 run_second_phase, writer);
    struct row_joiner joiner = {
        .builder = builder, .block_rows = ROWS_PER_BLOCK, .blocks = {.schema = BLOCK_SCHEMA}};
    for (size_t i = 0; i < model->slices.count; i++)
        row_joiner_add(&joiner, &writer->slices[i].rows);
    row_joiner_finish(&joiner);
    string_table_finish(&writer->name_table, builder, PART_NAME_BLOCKS, PART_NAMES);

    memory_free(writer->slices);
    memory_free(writer->function_indexes);
    name_indexes_free(&writer->names);
    VECTOR_FREE(&writer->sections);
    memory_free(writer);
}
