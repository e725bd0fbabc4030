#include "convert/write/sources.h"

#include "convert/write/string_table.h"

struct path_source {
    uint64_t offset, size; /* in the buffer of contents */
    uint64_t hash;
    bool is_ambiguous; /* units were compiled from different versions of the file */
};

/* Each key is the sort key of a source, and each value the index of its path. */
static pair_vector list_sources(const struct model *model, const struct path_table *paths)
{
    pair_vector list = {};
    for (uint32_t id = 1; id <= model->source_files.files.count; id++) {
        string_ref source = source_files_get(&model->source_files, id).source;
        if (source && paths->indexes_by_file_id[id])
            VECTOR_PUSH(&list, (struct pair){string_ref_get_sort_key(source),
                                             paths->indexes_by_file_id[id]});
    }
    sort_pairs(list.items, list.count);
    return list;
}

/* The sections stream past in their own order, which is not that of the paths. */
static void read_sources(struct model *model, const pair_vector *list, struct path_source *sources,
                         struct spill_buffer *contents)
{
    struct string_reader reader = {.store = &model->strings, .verifies_sections = true};
    struct path_source current = {};
    VECTOR_FOR_EACH (entry, list) {
        if (entry == list->items || entry->key != entry[-1].key) {
            struct string_view text = string_reader_read(&reader, entry->key);
            current = (struct path_source){.offset = contents->size,
                                           .size = text.size,
                                           .hash = XXH3_64bits(text.text, text.size)};
            spill_buffer_append(contents, text.text, text.size);
        }
        struct path_source *source = &sources[entry->value];
        if (!source->size)
            *source = current;
        else if (current.size && current.hash != source->hash)
            source->is_ambiguous = true;
    }
    string_reader_close(&reader);
    spill_buffer_finish(contents);
}

void write_embedded_sources(struct model *model, const struct path_table *paths,
                            struct index_builder *builder)
{
    if (model_get_detail(model) != DETAIL_FULL)
        return;
    pair_vector list = list_sources(model, paths);
    if (!list.count)
        return;
    struct path_source *sources = ALLOCATE_ZEROED(struct path_source, paths->paths.count);
    struct spill_buffer contents = {};
    read_sources(model, &list, sources, &contents);
    VECTOR_FOR_EACH (digest, &paths->digests)
        sources[digest->value].is_ambiguous |= !digest->key;
    struct string_table_writer table = {};
    struct window window = {};
    for (size_t i = 0; i < paths->paths.count; i++) {
        size_t size = sources[i].is_ambiguous ? 0 : sources[i].size;
        struct cursor at = spill_buffer_peek(&contents, &window, sources[i].offset, size);
        string_table_add(&table, (struct string_view){(const char *)at.at, size});
    }
    string_table_finish_sources(&table, builder);
    VECTOR_FREE(&window.bytes);
    spill_buffer_free(&contents);
    memory_free(sources);
    VECTOR_FREE(&list);
}
