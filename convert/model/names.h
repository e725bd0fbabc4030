/* Reads the names of the functions, symbols and sections, and numbers them in sorted order. Two
 * external sorts do that, by reference and then by text, so the names are never all in memory. */
#ifndef SYMDEX_CONVERT_MODEL_NAMES_H
#define SYMDEX_CONVERT_MODEL_NAMES_H

#include "convert/model/model.h"

/* The index of each name, once they are numbered. Start from `= {}`. */
struct name_indexes {
    uint32_t *all;          /* owns the next three */
    uint32_t *declarations; /* two for each ID: the linkage name, then the source name */
    uint32_t *symbols, *sections;
    u32_vector naming_symbols; /* for each folded function, an index in its symbol group */
};

typedef void name_visitor(void *context, struct string_view name);

/* Visits each distinct name in sorted order, the empty one first. It changes nothing in the model
 * that the sweep reads. */
void model_number_names(struct model *model, const char *const *section_names, size_t section_count,
                        name_visitor *visit, void *context, struct name_indexes *indexes);

/* Makes the symbol that names each folded function the last at its address. */
void model_prefer_naming_symbols(struct model *model, struct name_indexes *indexes);

void name_indexes_free(struct name_indexes *indexes);

#endif
