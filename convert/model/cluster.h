/* A maximal run of function ranges and line sequences that overlap. Overlaps are resolved one
 * cluster at a time, so that their cost in memory does not grow with the program. */
#ifndef SYMDEX_CONVERT_MODEL_CLUSTER_H
#define SYMDEX_CONVERT_MODEL_CLUSTER_H

#include "convert/model/model.h"

struct function_candidate {
    struct function_record record;
    uint32_t sequence_count;       /* of the verified sequences that start where it does */
    uint32_t slice_index_plus_one; /* once it is in the slice's `functions` */
};

struct sequence_candidate {
    struct sequence_record record;
    bool is_own;    /* it starts in a function of its own line table */
    bool is_chosen; /* over the others that start where it does */
    bool is_dropped;
    uint32_t slice_index_plus_one; /* once it is in the slice's `sequences` */
};

/* Start from `= {.model = ...}`, and reuse it. */
struct cluster {
    struct model *model;
    struct work_limit work_limit; /* for rows at addresses where several sequences start */
    VECTOR(struct function_candidate) functions; /* by start address */
    VECTOR(struct sequence_candidate) sequences; /* by start address, then by position */
    interval_map function_owners;                /* each value is an index in `functions` */
    interval_map line_owners;                    /* each value is an index in `sequences` */

    /* Memory to reuse. */
    struct flattener flattener;
    ranked_interval_vector intervals;
    struct inline_tree tree;
    line_row_vector rows, other_rows;
    struct window symbol_names, other_symbol_names;
};

/* Fills `function_owners`. */
void cluster_choose_functions(struct cluster *cluster);

/* The function that owns `address`, or nullptr. */
struct function_candidate *cluster_find_function(const struct cluster *cluster, uint64_t address);

void cluster_free(struct cluster *cluster);

#endif
