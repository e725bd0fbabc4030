#include "convert/model/paths.h"

#include "format/index/layout.h"
#include "format/support/text.h"

enum {
    PATH_SIZE_MAX = 64 << 10,
    ALL_PATHS_SIZE_MAX = 256 << 20,
    /* A path's key is its text, a zero, and the size of its build directory, high byte first. */
    KEY_SUFFIX_SIZE = 5,
};

/* On any host: the binary may have been built on Windows. */
static bool is_absolute(const char *path)
{
    return path[0] == '/' || (path[0] == '\\' && path[1] == '\\') ||
           (ascii_is_letter(path[0]) && path[1] == ':' && (path[2] == '\\' || path[2] == '/'));
}

static void append_separator(byte_vector *path)
{
    if (path->count && VECTOR_LAST(path) != '/')
        VECTOR_PUSH(path, '/');
}

static void append_component(byte_vector *path, struct string_view component)
{
    if (component.size) {
        append_separator(path);
        VECTOR_APPEND(path, component.text, component.size);
    }
}

size_t model_join_path(const struct model *model, uint32_t file_id, byte_vector *path)
{
    struct line_table_file file = source_files_get(&model->source_files, file_id);
    struct string_view build_directory =
        string_resolver_get(&model->resolver, file.build_directory);
    struct string_view directory = string_resolver_get(&model->resolver, file.directory);
    struct string_view name = string_resolver_get(&model->resolver, file.name);
    if (is_absolute(directory.text))
        build_directory.size = 0;
    if (is_absolute(name.text) || !name.size)
        build_directory.size = directory.size = 0;
    path->count = 0;
    append_component(path, build_directory);
    append_separator(path);
    size_t relative_start = path->count;
    append_component(path, directory);
    append_component(path, name);
    *VECTOR_RESERVE(path, (size_t)1) = '\0';
    return relative_start;
}

/* Returns the new start of the relative part: 0 if the map reached into that. */
static size_t apply_prefix_maps(const struct convert_options *options, byte_vector *path,
                                size_t relative_start)
{
    struct mapped_path mapped;
    if (!path->count || !prefix_map_apply(options->prefix_maps, options->prefix_map_count,
                                          (const char *)path->items, &mapped))
        return relative_start;
    char *text = STRING_JOIN(mapped.head, mapped.separator, mapped.tail);
    size_t relative_size = path->count - relative_start;
    bool keeps_relative = relative_start && strlen(mapped.tail) >= relative_size;
    path->count = 0;
    VECTOR_APPEND(path, text, strlen(text));
    memory_free(text);
    return keeps_relative ? path->count - relative_size : 0;
}

/* Returns the index of its key. `path` is memory to reuse. */
static uint32_t add_path(struct path_table *table, const struct model *model, uint32_t file_id,
                         byte_vector *path)
{
    size_t relative_start =
        apply_prefix_maps(model->conversion->options, path, model_join_path(model, file_id, path));
    size_t size = path->count;
    VECTOR_PUSH(path, 0);
    if (size > PATH_SIZE_MAX)
        error_set(model->conversion->error, ERROR_LIMIT,
                  "%s: the path \"%.40s...\" is over the limit of 64 KiB", model->binary->path,
                  (const char *)path->items);
    for (int shift = 24; shift >= 0; shift -= 8)
        VECTOR_PUSH(path, (uint8_t)(relative_start >> shift));
    uint32_t index =
        intern_table_add_string(&table->keys, (const char *)path->items, size ? path->count : 0);
    if (table->keys.keys.count > ALL_PATHS_SIZE_MAX)
        error_set(model->conversion->error, ERROR_LIMIT,
                  "%s: its paths together are over the limit of 256 MiB", model->binary->path);
    return index;
}

/* A symbol that has no variable's location has the file that the symbol table names. */
static void add_symbol_files(struct path_table *table, struct model *model)
{
    const model_symbol_vector *symbols = &model->symbol_map->symbols;
    size_t next_location = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        bool has_location = next_location < model->symbol_locations.count &&
                            model->symbol_locations.items[next_location].symbol_index == i;
        next_location += has_location;
        uint32_t offset = symbols->items[i].file_name_offset;
        if (has_location || !offset ||
            intern_table_add_u64(&table->symbol_files, offset) < table->symbol_file_ids.count)
            continue;
        uint32_t id = source_files_add(
            &model->source_files,
            &(struct line_table_file){.name = string_ref_create(STRINGS_OF_SYMBOLS, offset)});
        source_files_mark_used(&model->source_files, id);
        VECTOR_PUSH(&table->symbol_file_ids, id);
    }
}

static void read_path_parts(struct model *model)
{
    const struct source_files *files = &model->source_files;
    for (uint32_t id = 1; id <= files->files.count; id++) {
        if (source_files_is_used(files, id)) {
            struct line_table_file file = source_files_get(files, id);
            string_resolver_request(&model->resolver, file.build_directory);
            string_resolver_request(&model->resolver, file.directory);
            string_resolver_request(&model->resolver, file.name);
        }
    }
    string_resolver_read(&model->resolver, &model->strings);
}

/* Turns each file's index of a key into that of a sorted path. */
static void sort_paths(struct path_table *table, size_t file_count)
{
    uint32_t count = table->keys.count;
    struct string_view *keys = ALLOCATE(struct string_view, count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = intern_table_get_string(&table->keys, i);
    struct pair *order = sort_strings(keys, count);
    uint32_t *sorted_indexes = ALLOCATE(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        struct string_view key = keys[order[i].value];
        size_t size = key.size ? key.size - KEY_SUFFIX_SIZE : 0;
        sorted_indexes[order[i].value] = i;
        VECTOR_PUSH(&table->paths, (struct string_view){key.text, size});
        VECTOR_PUSH(&table->relative_starts,
                    size ? (uint32_t)load_uint(key.text + size + 1, 4, true) : 0);
    }
    for (size_t id = 0; id <= file_count; id++)
        table->indexes_by_file_id[id] = sorted_indexes[table->indexes_by_file_id[id]];
    memory_free(sorted_indexes);
    memory_free(order);
    memory_free(keys);
}

/* Where units were compiled from different versions of a file, none on disk is right for all, so
 * its digest becomes 0. */
static void collect_digests(struct path_table *table, const struct source_files *files)
{
    pair_vector by_path = {};
    for (uint32_t id = 1; id <= files->files.count; id++)
        if (table->indexes_by_file_id[id] && source_files_get(files, id).digest)
            VECTOR_PUSH(&by_path, (struct pair){table->indexes_by_file_id[id], id});
    sort_pairs(by_path.items, by_path.count);
    VECTOR_FOR_EACH (entry, &by_path) {
        uint64_t digest = source_files_get(files, entry->value).digest;
        if (!table->digests.count || VECTOR_LAST(&table->digests).value != entry->key)
            VECTOR_PUSH(&table->digests, (struct pair){digest, (uint32_t)entry->key});
        else if (VECTOR_LAST(&table->digests).key != digest)
            VECTOR_LAST(&table->digests).key = 0;
    }
    VECTOR_FREE(&by_path);
}

void path_table_build(struct path_table *table, struct model *model)
{
    struct source_files *files = &model->source_files;
    if (model_get_detail(model) == DETAIL_FUNCTIONS)
        files->used_flags.count = 0;
    add_symbol_files(table, model);
    read_path_parts(model);
    table->indexes_by_file_id = ALLOCATE_ZEROED(uint32_t, (size_t)files->files.count + 1);
    intern_table_add_string(&table->keys, "", 0);
    byte_vector path = {};
    for (uint32_t id = 1; id <= files->files.count && !conversion_has_failed(model->conversion);
         id++)
        if (source_files_is_used(files, id))
            table->indexes_by_file_id[id] = add_path(table, model, id, &path);
    VECTOR_FREE(&path);
    sort_paths(table, files->files.count);
    collect_digests(table, files);
}

uint32_t path_table_get_symbol_path(const struct path_table *table,
                                    const struct model_symbol *symbol)
{
    uint32_t found = symbol->file_name_offset
                         ? intern_table_find_u64(&table->symbol_files, symbol->file_name_offset)
                         : 0;
    return found ? table->indexes_by_file_id[table->symbol_file_ids.items[found - 1]] : 0;
}

void path_table_free(struct path_table *table)
{
    VECTOR_FREE(&table->paths);
    VECTOR_FREE(&table->relative_starts);
    VECTOR_FREE(&table->digests);
    memory_free(table->indexes_by_file_id);
    intern_table_free(&table->symbol_files);
    VECTOR_FREE(&table->symbol_file_ids);
    intern_table_free(&table->keys);
}
