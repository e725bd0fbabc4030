/* The tables of functions, function ranges, call sites and inlined calls. Every unit has its own
 * DIEs for what its headers hold. Here those that are equal become one record, and the records are
 * sorted so that they pack well. */
#ifndef SYMDEX_CONVERT_WRITE_FUNCTIONS_H
#define SYMDEX_CONVERT_WRITE_FUNCTIONS_H

#include "convert/model/names.h"
#include "convert/write/sweep.h"

/* Writes PART_FUNCTIONS. Returns the index there of each declaration ID, for the caller to free. */
uint32_t *write_functions(const struct model *model, const struct path_table *paths,
                          const struct name_indexes *names, struct index_builder *builder);

/* These two free what they take from the slices. */
void write_function_ranges(struct swept_slice *slices, size_t slice_count,
                           const uint32_t *function_indexes, struct index_builder *builder);
void write_inlined_calls(struct swept_slice *slices, size_t slice_count,
                         const uint32_t *function_indexes, struct index_builder *builder);

#endif
