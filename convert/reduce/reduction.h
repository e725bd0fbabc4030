/* The state of one reduction. */
#ifndef SYMDEX_CONVERT_REDUCE_REDUCTION_H
#define SYMDEX_CONVERT_REDUCE_REDUCTION_H

#include "convert/options.h"
#include "convert/reduce/source.h"
#include "format/index/row_writer.h"

struct reduction {
    const struct convert_options *options;
    struct source_index source;
    struct index_builder builder;
    /* For names, paths, functions, call sites and symbols: the output index of each source record.
     * For a symbol it is a link, with 0 for one that is dropped. */
    uint32_t *new_indexes[PART_COUNT];
};

static inline bool reduction_is_running(const struct reduction *reduction)
{
    return !error_is_set(reduction->source.error);
}

static inline uint32_t reduction_renumber(const struct reduction *reduction, enum part_kind kind,
                                          uint64_t index)
{
    return reduction->new_indexes[kind][source_index_check_bounds(&reduction->source, kind, index)];
}

/* Reads a record of the source and zeroes the columns that the detail omits. Its references are
 * still the source's. */
struct record reduction_read_record(const struct reduction *reduction, enum part_kind kind,
                                    uint64_t index);

static inline bool reduction_keeps_symbol(const struct reduction *reduction,
                                          const struct record *symbol)
{
    return reduction->options->detail == DETAIL_FULL || symbol->at[SYMBOL_FLAGS] & SYMBOL_IS_CODE;
}

/* Writes the names and paths that the output refers to, and the files table. */
void reduction_write_strings(struct reduction *reduction);

/* Writes every table but the function ranges and the blocks, which depend on the rows. Call it
 * after reduction_write_strings. */
void reduction_write_records(struct reduction *reduction);

#endif
