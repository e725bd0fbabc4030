#include "convert/model/folded.h"

#include "format/index/layout.h"
#include "format/support/text.h"

size_t find_naming_symbol(const struct symbol_map *map, struct symbol_group group,
                          struct function_name name, struct window *window)
{
    window->read_size = SYMBOL_NAME_READ_SIZE;
    for (size_t i = group.count; i-- > 0;)
        if (symbol_names_function(
                read_buffered_string(&map->names, window, group.first[i].name_offset), name))
            return i;
    return group.count - 1;
}

bool symbols_are_one_function(const struct symbol_map *map, struct symbol_group group,
                              struct window *first_window, struct window *other_window)
{
    first_window->read_size = other_window->read_size = SYMBOL_NAME_READ_SIZE;
    for (size_t i = 1; i < group.count; i++)
        if (!names_are_variants(
                read_buffered_string(&map->names, other_window, group.first[i].name_offset),
                read_buffered_string(&map->names, first_window, group.first->name_offset)))
            return false;
    return true;
}

static string_ref get_file_name(const struct source_files *files, uint32_t table, uint32_t file)
{
    return source_files_get(files, source_files_get_id(files, table, file)).name;
}

static bool have_same_locations(struct cluster *cluster, const struct sequence_record *left,
                                const struct sequence_record *right)
{
    if (left->row_count != right->row_count)
        return false;
    const struct source_files *files = &cluster->model->source_files;
    line_rows_unpack(left->rows, 0, &cluster->rows);
    line_rows_unpack(right->rows, 0, &cluster->other_rows);
    for (size_t i = 0; i < cluster->rows.count; i++) {
        const struct line_row *row = &cluster->rows.items[i];
        const struct line_row *other = &cluster->other_rows.items[i];
        if (row->line != other->line || row->column != other->column ||
            get_file_name(files, left->table, row->file) !=
                get_file_name(files, right->table, other->file))
            return false;
    }
    return true;
}

/* The name of the source file of a line table's unit, without its directory. */
static const char *get_unit_file_name(struct model *model, uint32_t table_id)
{
    const struct source_files *files = &model->source_files;
    string_ref name =
        source_files_get(files, files->tables.items[table_id - 1].primary_file_id).name;
    if (!intern_table_find_u64(&model->resolver.refs, name)) {
        VECTOR_FOR_EACH (table, &files->tables)
            string_resolver_request(&model->resolver,
                                    source_files_get(files, table->primary_file_id).name);
        string_resolver_read(&model->resolver, &model->strings);
    }
    return path_get_name(string_resolver_get(&model->resolver, name).text);
}

/* For one source file name: how many symbols and sequences have it, and the last of each. */
struct file_members {
    uint32_t symbol_count, sequence_count;
    size_t symbol_index;
    struct sequence_candidate *sequence;
};

/* A local symbol follows the STT_FILE of its unit. gold also puts the hidden symbols of all units
 * after the last STT_FILE, so a global symbol beside them proves nothing there. */
static struct sequence_candidate *pair_by_source_file(struct cluster *cluster,
                                                      struct symbol_group symbols,
                                                      struct sequence_group sequences)
{
    const struct symbol_map *map = cluster->model->symbol_map;
    struct intern_table names = {};
    struct file_members *files =
        ALLOCATE_ZEROED(struct file_members, sequences.count + symbols.count + 1);
    for (size_t i = 0; i < symbols.count; i++) {
        const char *name = path_get_name(read_buffered_string(&map->names, &cluster->symbol_names,
                                                              symbols.first[i].file_name_offset)
                                             .text);
        struct file_members *file = &files[intern_table_add_string(&names, name, strlen(name))];
        file->symbol_count++;
        file->symbol_index = i;
    }
    bool is_reliable = map->in_first_use_order || !files[0].symbol_count;
    for (size_t i = 0; i < sequences.count; i++) {
        const char *name = get_unit_file_name(cluster->model, sequences.first[i].record.table);
        struct file_members *file = &files[intern_table_add_string(&names, name, strlen(name))];
        file->sequence_count++;
        file->sequence = &sequences.first[i];
    }
    struct sequence_candidate *paired = nullptr;
    for (size_t i = 1; is_reliable && !paired && i < names.count; i++) {
        if (files[i].symbol_count == 1 && files[i].sequence_count == 1) {
            symbol_group_prefer(symbols, files[i].symbol_index);
            paired = files[i].sequence;
        }
    }
    intern_table_free(&names);
    memory_free(files);
    return paired;
}

/* lld lists global symbols in the order of their first use or definition. That is the order of the
 * sequences only if no earlier code can have used one of them. */
static struct sequence_candidate *pair_by_link_order(const struct symbol_map *map,
                                                     struct symbol_group symbols,
                                                     struct sequence_candidate *first)
{
    if (!map->in_first_use_order || !(first->record.flags & SEQUENCE_IS_FIRST) ||
        symbols.first->flags & SYMBOL_IS_LOCAL)
        return nullptr;
    symbol_group_prefer(symbols, 0);
    return first;
}

struct sequence_candidate *cluster_pair_folded_sequence(struct cluster *cluster,
                                                        struct sequence_group group)
{
    const struct symbol_map *map = cluster->model->symbol_map;
    struct symbol_group symbols = find_symbol_group(&map->symbols, group.first->record.start);
    size_t same_count =
        symbols_are_one_function(map, symbols, &cluster->symbol_names, &cluster->other_symbol_names)
            ? group.count
            : 1;
    while (same_count < group.count &&
           have_same_locations(cluster, &group.first->record, &group.first[same_count].record))
        same_count++;
    if (same_count == group.count)
        return group.first;
    struct sequence_candidate *paired = pair_by_source_file(cluster, symbols, group);
    return paired ? paired : pair_by_link_order(map, symbols, group.first);
}
