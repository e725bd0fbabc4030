/* Drops the strings that nothing refers to any more, rewrites the others, and sorts them again. */
#include "convert/reduce/reduce.h"
#include "convert/reduce/reduction.h"
#include "convert/support/name_paths.h"
#include "convert/write/string_table.h"
#include "format/support/hints.h"
#include "format/support/memory.h"
#include "format/support/sort.h"
#include "format/support/text.h"

/* Until the strings are numbered, new_indexes is nonzero for those that are referenced. */
static void mark_string(struct reduction *reduction, enum part_kind kind, uint64_t index)
{
    reduction->new_indexes[kind][source_index_check_bounds(&reduction->source, kind, index)] = 1;
}

static void mark_record(struct reduction *reduction, enum part_kind kind, struct record record)
{
    if (kind == PART_FUNCTIONS) {
        mark_string(reduction, PART_NAMES, record.at[FUNCTION_NAME]);
        mark_string(reduction, PART_PATHS, record.at[FUNCTION_FILE]);
        if (record.at[FUNCTION_SHORT_NAME])
            mark_string(reduction, PART_NAMES, record.at[FUNCTION_SHORT_NAME] - 1);
    } else if (kind == PART_CALL_SITES) {
        mark_string(reduction, PART_PATHS, record.at[CALL_SITE_FILE]);
    } else if (kind == PART_SECTIONS) {
        mark_string(reduction, PART_NAMES, record.at[SECTION_NAME]);
    } else if (reduction_keeps_symbol(reduction, &record)) {
        mark_string(reduction, PART_NAMES, record.at[SYMBOL_NAME]);
        mark_string(reduction, PART_PATHS, record.at[SYMBOL_FILE]);
    }
}

static bool mark_row(void *context, uint64_t, const struct coded_row *row)
{
    mark_string(context, PART_PATHS, row->state.other_file);
    return reduction_is_running(context);
}

static void mark_referenced_strings(struct reduction *reduction)
{
    static const enum part_kind kinds[] = {PART_FUNCTIONS, PART_CALL_SITES, PART_SECTIONS,
                                           PART_SYMBOLS};
    for (const enum part_kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++)
        for (uint32_t i = 0; i < source_index_get_count(&reduction->source, *kind) &&
                             reduction_is_running(reduction);
             i++)
            mark_record(reduction, *kind, reduction_read_record(reduction, *kind, i));
    if (reduction->options->detail != DETAIL_FUNCTIONS)
        source_index_visit_rows(&reduction->source, mark_row, reduction);
}

/* Sorts `count` keys and removes duplicates. Returns how many are left at the start of `keys`. */
static size_t sort_and_deduplicate(struct string_view *keys, size_t count, uint32_t *new_indexes)
{
    struct pair *order = sort_strings(keys, count);
    VECTOR(struct string_view) sorted = {};
    for (size_t i = 0; i < count; i++) {
        struct string_view key = keys[order[i].value];
        if (i == 0 || !string_view_equals(key, VECTOR_LAST(&sorted)))
            VECTOR_PUSH(&sorted, key);
        new_indexes[order[i].value] = (uint32_t)sorted.count - 1;
    }
    for (size_t i = 0; i < sorted.count; i++)
        keys[i] = sorted.items[i];
    memory_free(sorted.items);
    memory_free(order);
    return sorted.count;
}

static void write_names(struct reduction *reduction)
{
    struct string_view *names = reduction->source.names.strings.items;
    size_t count = reduction->source.names.strings.count;
    uint32_t *new_indexes = reduction->new_indexes[PART_NAMES];
    for (size_t i = 0; i < count; i++)
        if (!new_indexes[i])
            names[i] = (struct string_view){"", 0};
    void *strings = names_rewrite_paths(names, count, reduction->options, reduction->source.error);
    count = sort_and_deduplicate(names, count, new_indexes);
    if (reduction_is_running(reduction))
        string_table_write(names, count, &reduction->builder, PART_NAME_BLOCKS, PART_NAMES);
    memory_free(strings);
}

/* A path's sort key is its text, a terminator, and its relative start as a big-endian u32. The
 * empty path has the empty key. */
enum { KEY_SUFFIX_SIZE = 1 + sizeof(uint32_t) };

static struct string_view create_path_key(const struct reduction *reduction, uint32_t index)
{
    const struct convert_options *options = reduction->options;
    const struct source_index *source = &reduction->source;
    struct string_view path = source->paths.strings.items[index];
    uint64_t relative = source_index_read(source, PART_FILES, index).at[FILE_RELATIVE];
    relative = MIN(relative, path.size);
    struct mapped_path mapped;
    if (prefix_map_apply(options->prefix_maps, options->prefix_map_count, path.text, &mapped))
        relative = prefix_map_move_relative_start(&mapped, path.size, relative);
    char *key = STRING_JOIN(mapped.head, mapped.separator, mapped.tail);
    size_t size = strlen(key);
    if (size > STRING_SIZE_MAX)
        error_set(source->error, ERROR_LIMIT,
                  "%s: the path \"%.40s...\" is over the limit of 16 MiB", source->path, key);
    key = memory_reallocate(key, size + KEY_SUFFIX_SIZE);
    store_le32((uint8_t *)key + size + 1, __builtin_bswap32((uint32_t)relative));
    return (struct string_view){key, size ? (uint32_t)size + KEY_SUFFIX_SIZE : 0};
}

static void write_paths(struct reduction *reduction)
{
    size_t count = reduction->source.paths.strings.count;
    uint32_t *new_indexes = reduction->new_indexes[PART_PATHS];
    struct string_view *keys = ALLOCATE(struct string_view, count);
    VECTOR(void *) allocations = {};
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = new_indexes[i] ? create_path_key(reduction, i) : (struct string_view){"", 0};
        if (new_indexes[i])
            VECTOR_PUSH(&allocations, (void *)keys[i].text);
    }
    count = sort_and_deduplicate(keys, count, new_indexes);
    struct table_writer files = {.schema = FILE_SCHEMA};
    table_add(&files, &(struct record){});
    for (struct string_view *key = keys + 1; key < keys + count; key++) {
        key->size -= KEY_SUFFIX_SIZE;
        table_add(&files, &(struct record){{load_uint(key->text + key->size + 1, 4, true)}});
    }
    index_builder_add_table(&reduction->builder, PART_FILES, &files);
    if (reduction_is_running(reduction))
        string_table_write(keys, count, &reduction->builder, PART_PATH_BLOCKS, PART_PATHS);
    VECTOR_FOR_EACH (allocation, &allocations)
        memory_free(*allocation);
    memory_free((void *)allocations.items);
    memory_free(keys);
}

/* If prefix maps give one path to files with different contents, neither describes that path. */
static void write_sources(struct reduction *reduction)
{
    const struct source_strings *source = &reduction->source.contents;
    if (!source->strings.count || reduction->options->detail != DETAIL_FULL)
        return;
    size_t count = reduction->builder.header.parts[PART_PATHS].count;
    struct string_view *contents = ALLOCATE_ZEROED(struct string_view, count);
    for (size_t i = 1; i < source->strings.count && reduction_is_running(reduction); i++) {
        struct string_view text = source->strings.items[i];
        uint32_t path_index = reduction_renumber(reduction, PART_PATHS, i);
        if (path_index && text.size)
            contents[path_index] =
                !contents[path_index].text || string_view_equals(contents[path_index], text)
                    ? text
                    : (struct string_view){"", 0};
    }
    struct string_table_writer table = {};
    for (size_t i = 0; i < count; i++)
        string_table_add(&table, contents[i].text ? contents[i] : (struct string_view){"", 0});
    string_table_finish_sources(&table, &reduction->builder);
    memory_free(contents);
}

void reduction_write_strings(struct reduction *reduction)
{
    mark_referenced_strings(reduction);
    write_names(reduction);
    write_paths(reduction);
    write_sources(reduction);
}

static bool has_path_to_change(const struct source_index *source,
                               const struct convert_options *options)
{
    struct mapped_path mapped;
    VECTOR_FOR_EACH (path, &source->paths.strings)
        if (options->detail == DETAIL_FUNCTIONS
                ? path->size > 0
                : prefix_map_apply(options->prefix_maps, options->prefix_map_count, path->text,
                                   &mapped))
            return true;
    byte_vector rewritten = {};
    bool found = false;
    VECTOR_FOR_EACH (name, &source->names.strings)
        found = found || name_rewrite_paths(*name, options, &rewritten);
    memory_free(rewritten.items);
    return found;
}

bool reduce_would_change_paths(struct stored_index input, const struct convert_options *options)
{
    struct error error = {};
    struct source_index source;
    bool changes =
        !source_index_open(input, &error, &source) || has_path_to_change(&source, options);
    source_index_close(&source);
    return changes;
}
