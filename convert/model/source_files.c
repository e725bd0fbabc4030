#include "convert/model/source_files.h"

uint32_t source_files_add_table(struct source_files *files)
{
    HOLD_MUTEX(&files->mutex);
    VECTOR_PUSH(&files->tables, (struct line_table){});
    return (uint32_t)files->tables.count;
}

uint32_t source_files_add(struct source_files *files, const struct line_table_file *file)
{
    return intern_table_add(&files->files, file, sizeof *file) + 1;
}

void source_files_fill_table(struct source_files *files, uint32_t table_id,
                             const struct line_table_file *entries, size_t count,
                             size_t primary_index, bool is_assembly)
{
    uint32_t *ids = ALLOCATE(uint32_t, count);
    HOLD_MUTEX(&files->mutex);
    for (size_t i = 0; i < count; i++)
        ids[i] = source_files_add(files, &entries[i]);
    struct line_table *table = &files->tables.items[table_id - 1];
    memory_free(table->file_ids);
    *table = (struct line_table){ids, (uint32_t)count,
                                 primary_index < count ? ids[primary_index] : 0, is_assembly};
}

void source_files_mark_used(struct source_files *files, uint32_t file_id)
{
    while (files->used_flags.count <= file_id)
        VECTOR_PUSH(&files->used_flags, false);
    files->used_flags.items[file_id] = file_id != 0;
}

void source_files_free(struct source_files *files)
{
    VECTOR_FOR_EACH (table, &files->tables)
        memory_free(table->file_ids);
    VECTOR_FREE(&files->tables);
    VECTOR_FREE(&files->used_flags);
    intern_table_free(&files->files);
}
