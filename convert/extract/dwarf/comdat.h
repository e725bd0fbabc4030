/*
 * Skips COMDAT duplicates. GNU ld and gold point the DWARF of every discarded copy of a function at
 * the copy that they kept, so half of a C++ program's DIEs and sequences repeat another unit's. The
 * first unit's copy wins in any case; this only spares the work of extracting the others.
 */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_COMDAT_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_COMDAT_H

#include "format/support/intern_table.h"
#include "format/support/interval_map.h"

#include <pthread.h>

struct range_claim {
    uint64_t start, end;
    uint64_t priority;
    uint32_t table; /* the ID of the function's line table */
};

struct [[gnu::packed]] claim_winner {
    uint64_t priority;
    uint32_t table;
};

/* Start from `= {}`. Any thread may use it. */
struct comdat_table {
    pthread_mutex_t mutex;
    struct intern_table ranges; /* start and size; indexes `winners` */
    VECTOR(struct claim_winner) winners;
};

/* Records the verified ranges of a unit's functions, once the unit has proved well formed. */
void comdat_table_add(struct comdat_table *table, const struct range_claim *claims, size_t count);

/* Whether functions of greater priority have exactly each of these ranges. */
bool comdat_is_duplicate_function(struct comdat_table *table, uint64_t priority,
                                  const struct ranked_interval *ranges, size_t count);

/* Whether the winning function with exactly this range has another line table. It takes no lock:
 * call it only after the last comdat_table_add. */
bool comdat_is_duplicate_sequence(const struct comdat_table *table, uint64_t start, uint64_t end,
                                  uint32_t table_id);

void comdat_table_free(struct comdat_table *table);

#endif
