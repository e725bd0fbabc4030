/*
 * Under LTO and dwz, a chain of DW_AT_abstract_origin and DW_AT_specification may leave its unit,
 * forward or back. Then each unit leaves behind a packed record of every DIE that another could
 * refer to, and the chains are completed after the pass.
 */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_SHARED_DIES_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_SHARED_DIES_H

#include "convert/dwarf/dwarf_file.h"
#include "convert/model/records.h"

enum { CHAIN_LENGTH_MAX = 100 };
#define CHAIN_LIMIT_MESSAGE                                                                        \
    "a chain of origins and specifications is over the limit of 100 DIEs, or loops"

/* Fills each field that `declaration` lacks from the next DIE of its chain. */
void declaration_inherit(struct unit_declaration *declaration, const struct unit_declaration *next);

struct shared_die {
    uint32_t die_offset, record_offset;
};

/* The records of one unit. Start from `= {}`. */
struct shared_die_writer {
    VECTOR(struct shared_die) dies;
    byte_vector records;
};

/* `ref` is the DIE, at `die_offset` of its unit. DIEs come in order. False at 2 GiB of records. */
bool shared_die_writer_add(struct shared_die_writer *writer, die_ref ref, uint32_t die_offset,
                           struct unit_declaration link);
void shared_die_writer_free(struct shared_die_writer *writer);

struct shared_unit {
    die_ref start;
    uint32_t table;
    uint32_t die_count;
    struct shared_die *dies;
    uint8_t *records;
};

/* The records of all units. Start from `= {}`. */
struct shared_dies {
    pthread_mutex_t mutex;
    VECTOR(struct shared_unit) units;
    bool is_sorted;
};

/* Empties the writer. `table` is the ID of the unit's line table. Any thread may call this. */
void shared_dies_add_unit(struct shared_dies *shared, struct shared_die_writer *writer,
                          die_ref unit_start, uint32_t table);

/* The DIE's own part of a chain. False if it is no function or variable, or its unit is not here.
 */
bool shared_dies_find(struct shared_dies *shared, die_ref ref, struct unit_declaration *link);

void shared_dies_free(struct shared_dies *shared);

#endif
