/*
 * A file with DWARF units, and the sections that their attributes index into.
 *
 * This directory only decodes. It knows neither the model nor threads: any number of threads may
 * decode units of one dwarf_file, each with its own unit_buffers. libdw cannot serve, because it
 * decompresses every section whole and holds it.
 */
#ifndef SYMDEX_CONVERT_DWARF_DWARF_FILE_H
#define SYMDEX_CONVERT_DWARF_DWARF_FILE_H

#include "convert/section/section_data.h"

enum dwarf_file_kind { DWARF_FILE_MAIN, DWARF_FILE_SUPPLEMENT, DWARF_FILE_PACKAGE, DWARF_FILE_DWO };

/* The sections that are read out of order. Only a `.dwo` reads its strings so. */
enum indexed_section {
    SECTION_ABBREV,
    SECTION_RNGLISTS,
    SECTION_RANGES,
    SECTION_ADDR,
    SECTION_STR_OFFSETS,
    SECTION_STR,
    INDEXED_SECTION_COUNT
};

/* A DIE in any file: the file's reference space, then the offset in `.debug_info`. 0 is none. */
typedef uint64_t die_ref;
enum { DIE_OFFSET_BITS = 40 };

static inline die_ref die_ref_create(uint32_t space, uint64_t offset)
{
    return (uint64_t)space << DIE_OFFSET_BITS | offset % (UINT64_C(1) << DIE_OFFSET_BITS);
}

static inline uint64_t die_ref_get_offset(die_ref ref)
{
    return die_ref_create(0, ref);
}

/* The reference space of a file that is not a `.dwo`. Each `.dwo` has one of its own after these.
 */
static inline uint32_t get_reference_space(enum dwarf_file_kind kind)
{
    return kind + 1;
}

/* Set the first five fields, and leave the others zero. */
struct dwarf_file {
    const struct object_file *object; /* nullptr if the file is absent */
    enum dwarf_file_kind kind;
    uint32_t reference_space;
    const struct dwarf_file *main; /* has `.debug_addr` and `.debug_ranges`; may be this one */
    uint64_t tombstone_end;        /* in the main file: lower addresses mark discarded code */

    struct section_data sections[INDEXED_SECTION_COUNT];
    /* Whether other units may refer to its functions, and to its variables. */
    bool shares_functions, shares_variables;
};

/* A section by its name without `.debug_` or `.dwo`; or nullptr. */
const struct object_section *dwarf_file_find_section(const struct dwarf_file *file,
                                                     const char *name);

/* Different sections may be opened concurrently. Close the file even after a failure. */
bool dwarf_file_open_section(struct dwarf_file *file, enum indexed_section section,
                             struct error *error);
void dwarf_file_close_sections(struct dwarf_file *file);

#endif
