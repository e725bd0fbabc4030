#include "convert/model/cluster.h"

void cluster_choose_functions(struct cluster *cluster)
{
    cluster->intervals.count = 0;
    uint64_t reach = 0;
    for (uint32_t i = 0; i < cluster->functions.count; i++) {
        const struct function_record *record = &cluster->functions.items[i].record;
        bool is_contested =
            record->start < reach || (i + 1 < cluster->functions.count &&
                                      cluster->functions.items[i + 1].record.start < record->end);
        reach = MAX(reach, record->end);
        if (!is_contested || !(record->flags & FUNCTION_IS_UNCONFIRMED))
            VECTOR_PUSH(&cluster->intervals,
                        (struct ranked_interval){record->start, record->end, record->priority, i});
    }
    flatten_intervals(&cluster->flattener, cluster->intervals.items, cluster->intervals.count,
                      &cluster->function_owners);
}

struct function_candidate *cluster_find_function(const struct cluster *cluster, uint64_t address)
{
    const struct interval *owner = interval_map_find(&cluster->function_owners, address);
    return owner ? &cluster->functions.items[owner->value] : nullptr;
}

void cluster_free(struct cluster *cluster)
{
    VECTOR_FREE(&cluster->functions);
    VECTOR_FREE(&cluster->sequences);
    VECTOR_FREE(&cluster->function_owners);
    VECTOR_FREE(&cluster->line_owners);
    flattener_free(&cluster->flattener);
    VECTOR_FREE(&cluster->intervals);
    inline_tree_free(&cluster->tree);
    VECTOR_FREE(&cluster->rows);
    VECTOR_FREE(&cluster->other_rows);
    VECTOR_FREE(&cluster->symbol_names.bytes);
    VECTOR_FREE(&cluster->other_symbol_names.bytes);
}
