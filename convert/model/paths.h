/* Joins the parts of each path that is used, and numbers the paths in sorted order. They are joined
 * as llvm-symbolizer joins them, and never normalised: only the build machine could tell what a
 * ".." meant. */
#ifndef SYMDEX_CONVERT_MODEL_PATHS_H
#define SYMDEX_CONVERT_MODEL_PATHS_H

#include "convert/model/model.h"

/* Start from `= {}`. */
struct path_table {
    VECTOR(struct string_view) paths; /* sorted; the first is empty */
    u32_vector relative_starts;       /* of each path: the size of its build directory */
    pair_vector digests; /* each key is a digest, and each value a path's index, rising */
    uint32_t *indexes_by_file_id;
    struct intern_table symbol_files; /* name offsets; indexes `symbol_file_ids` */
    u32_vector symbol_file_ids;
    struct intern_table keys; /* owns the paths' text */
};

/* After model_resolve. */
void path_table_build(struct path_table *table, struct model *model);
void path_table_free(struct path_table *table);

/* The index of the path of the file that the symbol table names for a symbol without a location. */
uint32_t path_table_get_symbol_path(const struct path_table *table,
                                    const struct model_symbol *symbol);

/* Replaces `path` with a used file's terminated path, before any prefix map. Returns the size of
 * its build directory. It needs path_table_build to have run. */
size_t model_join_path(const struct model *model, uint32_t file_id, byte_vector *path);

#endif
