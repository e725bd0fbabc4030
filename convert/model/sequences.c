#include "convert/model/sequences.h"

#include "convert/model/folded.h"
#include "convert/model/liveness.h"
#include "format/index/layout.h"

/* What a function's rows are compared with. `clang -g1` gives it no DW_AT_decl_line, but its first
 * inlined call is within it, and then the distances are counted backward. */
struct source_anchor {
    int64_t line, direction;
    uint32_t table, file;
};

/* Also unpacks the function's inline tree. */
static struct source_anchor get_source_anchor(struct cluster *cluster,
                                              const struct function_record *function)
{
    struct cursor declarations = function->declarations;
    struct unit_declaration declaration =
        model_unpack_declaration(cluster->model, &declarations, true);
    inline_tree_unpack(function->calls, &cluster->tree);
    if (declaration.line)
        return (struct source_anchor){declaration.line, 1, declaration.table, declaration.file};
    uint32_t line = UINT32_MAX;
    VECTOR_FOR_EACH (call, &cluster->tree.calls)
        if (!call->parent && call->line)
            line = MIN(line, call->line);
    return (struct source_anchor){.line = line, .direction = -1};
}

/* How far the rows outside the inlined calls are from the function's source: first the nearest row,
 * then the count of rows on the wrong side of the anchor or in another file, then the farthest row.
 * Files 0 and 1 may both be the unit's own. */
static uint64_t get_line_distance(struct cluster *cluster, const struct function_record *function,
                                  struct source_anchor anchor,
                                  const struct sequence_record *sequence)
{
    enum { FIELD_BITS = 20, FIELD_MAX = (1 << FIELD_BITS) - 1 };
    const struct inline_range *range = cluster->tree.ranges.items;
    uint64_t nearest =
        MIN((uint64_t)((sequence->first_line - anchor.line) * anchor.direction), FIELD_MAX);
    uint64_t farthest = 0;
    uint64_t foreign_count = 0;
    line_rows_unpack(sequence->rows, sequence->start, &cluster->rows);
    VECTOR_FOR_EACH (row, &cluster->rows) {
        if (row->address >= function->end)
            break;
        while (range < &VECTOR_LAST(&cluster->tree.ranges) &&
               function->start + range[1].offset <= row->address)
            range++;
        if (range->call || !row->line)
            continue;
        int64_t offset = (row->line - anchor.line) * anchor.direction;
        if (offset < 0 || (anchor.table == sequence->table && row->file > 1 && anchor.file > 1 &&
                           row->file != anchor.file)) {
            foreign_count++;
            continue;
        }
        nearest = MIN(nearest, (uint64_t)MIN(offset, FIELD_MAX));
        farthest = MAX(farthest, (uint64_t)MIN(offset, FIELD_MAX));
    }
    return nearest << 2 * FIELD_BITS | MIN(foreign_count, FIELD_MAX) << FIELD_BITS | farthest;
}

/* 2 if the sequence ends with the symbol at its start, 1 if with a later one, and else 0. */
static unsigned rate_symbol_end(const struct model *model, const struct sequence_record *sequence)
{
    const struct model_symbol *last =
        find_code_symbol(&model->symbol_map->symbols, sequence->end - 1);
    return !last || last->address + last->extent != sequence->end ? 0
           : last->address <= sequence->start                     ? 2
                                                                  : 1;
}

static struct sequence_candidate *choose_for_function(struct cluster *cluster,
                                                      struct sequence_group group,
                                                      const struct function_record *function)
{
    struct sequence_candidate *best = nullptr;
    size_t own_count = 0;
    for (size_t i = 0; i < group.count; i++) {
        if (!group.first[i].is_dropped && group.first[i].record.table == function->table) {
            best = &group.first[i];
            own_count++;
        }
    }
    if (own_count < 2)
        return best;
    struct source_anchor anchor = get_source_anchor(cluster, function);
    uint64_t best_cost = UINT64_MAX;
    for (size_t i = 0; i < group.count; i++) {
        const struct sequence_record *sequence = &group.first[i].record;
        if (group.first[i].is_dropped || sequence->table != function->table ||
            !work_limit_charge(&cluster->work_limit,
                               (uint64_t)sequence->row_count + cluster->tree.ranges.count))
            continue;
        const struct interval *last =
            interval_map_find(&cluster->function_owners, sequence->end - 1);
        bool ends_well =
            (last && last->end == sequence->end) || rate_symbol_end(cluster->model, sequence);
        uint64_t cost = (uint64_t)(sequence->end < function->end) << 62 |
                        (uint64_t)!ends_well << 61 |
                        get_line_distance(cluster, function, anchor, sequence);
        if (cost < best_cost) {
            best = &group.first[i];
            best_cost = cost;
        }
    }
    return best;
}

/* 0 if the sequence cannot be that of the symbol's code. Only assembly has code without sizes. */
static unsigned rate_for_symbol(const struct model *model, const struct sequence_record *sequence)
{
    if (model_has_dead_range(model, sequence->table, sequence->start, sequence->end))
        return 0;
    const struct model_symbol *symbol =
        find_code_symbol(&model->symbol_map->symbols, sequence->start);
    bool is_assembly = model->source_files.tables.items[sequence->table - 1].is_assembly;
    unsigned rating = rate_symbol_end(model, sequence);
    if (symbol && !(symbol->flags & SYMBOL_HAS_NO_SIZE))
        return rating || !is_assembly ? 2 * rating : 1;
    return is_assembly || !model->symbol_map->has_code_symbols ? 1 + (rating > 0) : 0;
}

static struct sequence_candidate *choose_for_symbol(const struct model *model,
                                                    struct sequence_group group)
{
    struct sequence_candidate *best = nullptr;
    unsigned best_rating = 0;
    for (size_t i = 0; i < group.count; i++) {
        unsigned rating =
            group.first[i].is_dropped ? 0 : rate_for_symbol(model, &group.first[i].record);
        if (rating >= best_rating)
            best = rating > best_rating ? &group.first[i] : nullptr;
        best_rating = MAX(best_rating, rating);
    }
    return best;
}

/* Drops a sequence that lies within another unit's function: that of a COMDAT copy. */
static void drop_if_duplicate(struct sequence_candidate *sequence, struct function_candidate *owner)
{
    const struct sequence_record *record = &sequence->record;
    sequence->is_dropped = record->flags & SEQUENCE_IS_DUPLICATE;
    if (!owner || record->flags & SEQUENCE_IS_UNVERIFIED)
        return;
    owner->sequence_count += owner->record.start == record->start;
    sequence->is_own = owner->record.table == record->table;
    sequence->is_dropped |=
        owner->record.table && !sequence->is_own &&
        (record->end <= owner->record.end || record->flags & SEQUENCE_MAY_BE_DISCARDED);
}

static void resolve_group(struct cluster *cluster, struct sequence_group group)
{
    struct function_candidate *owner = cluster_find_function(cluster, group.first->record.start);
    const struct function_record *function =
        owner && owner->record.table ? &owner->record : nullptr;
    bool is_unverified = false;
    size_t kept_count = 0;
    for (size_t i = 0; i < group.count; i++) {
        drop_if_duplicate(&group.first[i], owner);
        is_unverified |= group.first[i].record.flags & SEQUENCE_IS_UNVERIFIED;
        kept_count += !group.first[i].is_dropped;
    }
    if (!is_unverified && kept_count < 2)
        return;
    struct sequence_candidate *chosen = function ? choose_for_function(cluster, group, function)
                                        : is_unverified
                                            ? choose_for_symbol(cluster->model, group)
                                            : cluster_pair_folded_sequence(cluster, group);
    for (size_t i = 0; i < group.count; i++) {
        struct sequence_candidate *sequence = &group.first[i];
        sequence->is_chosen = sequence == chosen;
        if (sequence->record.flags & SEQUENCE_IS_UNVERIFIED) {
            sequence->is_own = function != nullptr;
            sequence->is_dropped = !sequence->is_chosen;
        } else if (!is_unverified && !function && !chosen) {
            sequence->is_dropped = true;
        }
    }
}

/* A verified sequence that overlaps an unverified one is surely live. */
static uint64_t get_priority(const struct sequence_candidate *sequence)
{
    if (sequence->record.flags & SEQUENCE_IS_UNVERIFIED)
        return 0;
    return (uint64_t)sequence->is_chosen << 63 | (uint64_t)sequence->is_own << 62 |
           (~sequence->record.position & UINT64_MAX >> 2);
}

/* One COMDAT copy of a C++ function may have lines for its thunks but no DIEs, while a later copy
 * has both. The first copy wins whole: its lines must not appear under another unit's inlined
 * calls. */
static void drop_mixed_owners(struct cluster *cluster)
{
    size_t kept_count = 0;
    size_t next = 0;
    VECTOR_FOR_EACH (owner, &cluster->function_owners) {
        uint64_t until = 0;
        const struct interval *lines =
            interval_map_advance(&cluster->line_owners, &next, owner->start, &until);
        const struct sequence_candidate *sequence =
            lines ? &cluster->sequences.items[lines->value] : nullptr;
        uint32_t table = cluster->functions.items[owner->value].record.table;
        if (!sequence || !sequence->is_own || !table || sequence->record.table == table)
            cluster->function_owners.items[kept_count++] = *owner;
    }
    cluster->function_owners.count = kept_count;
}

void cluster_choose_sequences(struct cluster *cluster)
{
    struct sequence_candidate *sequences = cluster->sequences.items;
    size_t count = cluster->sequences.count;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && sequences[end].record.start == sequences[start].record.start)
            end++;
        resolve_group(cluster, (struct sequence_group){sequences + start, end - start});
    }
    cluster->intervals.count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!sequences[i].is_dropped)
            VECTOR_PUSH(&cluster->intervals,
                        (struct ranked_interval){sequences[i].record.start, sequences[i].record.end,
                                                 get_priority(&sequences[i]), i});
    flatten_intervals(&cluster->flattener, cluster->intervals.items, cluster->intervals.count,
                      &cluster->line_owners);
    drop_mixed_owners(cluster);
}
