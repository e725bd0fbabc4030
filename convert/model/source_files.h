/* The files of all line tables. Each distinct one has an ID, and ID 0 is no file. */
#ifndef SYMDEX_CONVERT_MODEL_SOURCE_FILES_H
#define SYMDEX_CONVERT_MODEL_SOURCE_FILES_H

#include "convert/model/string_store.h"

/* The path is the last of the three parts that is absolute, joined with those after it. */
struct line_table_file {
    string_ref build_directory, directory, name;
    uint64_t digest;   /* the first 8 bytes of its MD5, or 0 */
    string_ref source; /* its embedded text, or 0 */
};

struct line_table {
    uint32_t *file_ids; /* by the table's file indexes; nullptr until it is read */
    uint32_t file_count;
    uint32_t primary_file_id; /* of the unit's own source file, or 0 */
    bool is_assembly;
};

/* Start from `= {}`. */
struct source_files {
    pthread_mutex_t mutex;            /* guards the next two while threads run */
    struct intern_table files;        /* by ID minus one */
    VECTOR(struct line_table) tables; /* by ID minus one */
    VECTOR(bool) used_flags;          /* by file ID; may be short */
};

/* Adds a line table without files, and returns its ID. Any thread may call this and the next. */
uint32_t source_files_add_table(struct source_files *files);
void source_files_fill_table(struct source_files *files, uint32_t table_id,
                             const struct line_table_file *entries, size_t count,
                             size_t primary_index, bool is_assembly);

/* Returns a file's ID. */
uint32_t source_files_add(struct source_files *files, const struct line_table_file *file);

static inline struct line_table_file source_files_get(const struct source_files *files,
                                                      uint32_t file_id)
{
    struct line_table_file file = {};
    if (file_id)
        memcpy(&file, intern_table_get_key(&files->files, file_id - 1, sizeof file), sizeof file);
    return file;
}

/* The ID of a file of a table, or 0 if there is no such table or file. */
static inline uint32_t source_files_get_id(const struct source_files *files, uint32_t table_id,
                                           uint32_t file_index)
{
    const struct line_table *table = table_id ? &files->tables.items[table_id - 1] : nullptr;
    return table && file_index < table->file_count ? table->file_ids[file_index] : 0;
}

/* Only a file that is used gets a path in the index. */
void source_files_mark_used(struct source_files *files, uint32_t file_id);

static inline bool source_files_is_used(const struct source_files *files, uint32_t file_id)
{
    return file_id < files->used_flags.count && files->used_flags.items[file_id];
}

void source_files_free(struct source_files *files);

#endif
