/* What the passes over one binary's DWARF share. */
#ifndef SYMDEX_CONVERT_EXTRACT_DWARF_STATE_H
#define SYMDEX_CONVERT_EXTRACT_DWARF_STATE_H

#include "convert/dwarf/attributes.h"
#include "convert/extract/dwarf/comdat.h"
#include "convert/extract/dwarf/shared_dies.h"
#include "convert/model/model.h"

/* gold leaves the functions of a discarded section at their offsets from 0, where they may look
 * live. The unit's own ranges show how far they may reach, and where its live code is. */
struct discarded_code_bounds {
    uint64_t end;
    interval_map live_code; /* the unit's ranges that start before `end`, in a code section */
};

/* What a unit's root DIE says about all its functions. A split unit takes it from its skeleton. */
struct unit_context {
    uint64_t rank;  /* where units conflict, the least wins */
    uint32_t table; /* the ID of its line table, or 0 */
    struct discarded_code_bounds discarded;
};

struct skeleton {
    struct unit_context context;
    struct address_bases bases;
    uint64_t dwo_id;
    string_ref dwo_name, build_directory;
    uint32_t reference_space; /* of its `.dwo` */
    bool is_found;
};

/* What the units that name a line table say about it. */
struct line_table_use {
    enum dwarf_file_kind file_kind;
    uint64_t offset;
    uint64_t first_rank;        /* of the first such unit */
    string_ref build_directory; /* that unit's, as is the next */
    bool is_assembly;
    bool is_read;
    uint64_t discarded_end; /* the greatest of their discarded_code_bounds */
    uint64_t newer_dwo_id;  /* of its unit, if the `.dwo` is newer than the binary; else 0 */
};

struct dwarf_state {
    struct model *model;
    struct conversion *conversion;
    const struct unit_selection *selection; /* nullptr unless the conversion is partial */
    struct dwarf_file files[DWARF_FILE_DWO];
    struct object_file supplement, package; /* open if their dwarf_file has them */
    interval_map code_sections;             /* those that may hold code */
    bool keeps_duplicates; /* units come out of rank order, so no COMDAT copy may be skipped */
    struct comdat_table comdat;
    struct shared_dies shared_dies;
    struct intern_table shared_unit_offsets; /* partial: the units that are in `shared_dies` */

    pthread_mutex_t mutex;                /* guards the rest while threads run */
    struct intern_table table_keys;       /* a file kind and an offset; indexes `tables` */
    VECTOR(struct line_table_use) tables; /* by ID minus one */
    VECTOR(struct skeleton) skeletons;
    VECTOR(interval_map) live_code_maps; /* owns those of each discarded_code_bounds */
};

/* The ID of the line table at an offset. The caller holds the mutex. */
uint32_t dwarf_state_get_table_id(struct dwarf_state *state, enum dwarf_file_kind kind,
                                  uint64_t offset);

/* Reports a fault of a line table as malformed DWARF. */
[[gnu::format(printf, 3, 4)]]
void dwarf_state_report_table(struct dwarf_state *state, uint32_t table_id, const char *format,
                              ...);

/* Attaches the string sections of a file to the model. `is_missing` if its absence was reported. */
void dwarf_state_attach_strings(struct dwarf_state *state, enum dwarf_file_kind kind,
                                bool is_missing);

/* False if it is an inline string over the limit. */
bool dwarf_state_store_string(struct dwarf_state *state, enum dwarf_file_kind kind,
                              struct dwarf_string string, string_ref *ref);

/* A string attribute of a DIE, or 0. */
string_ref dwarf_state_store_attribute(struct dwarf_state *state, const struct dwarf_unit *unit,
                                       const struct die *die, enum attribute_slot slot);

/* Opens the indexed sections of a file on `jobs` threads, and finds what its units may share. */
bool dwarf_state_open_sections(struct dwarf_state *state, struct dwarf_file *file, unsigned jobs);

/* Linkers leave discarded code at 0 or 1, where firmware has real code. */
static inline bool may_be_low_tombstone(const struct dwarf_state *state, uint64_t address)
{
    return address <= 1 && state->model->binary->type != BINARY_RELOCATABLE;
}

#endif
