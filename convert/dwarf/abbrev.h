/*
 * Abbreviation tables, compiled. Nine DIEs in ten mean nothing to an index, so each abbreviation
 * says what its DIEs are for, and has a program that skips one with all fixed sizes merged.
 */
#ifndef SYMDEX_CONVERT_DWARF_ABBREV_H
#define SYMDEX_CONVERT_DWARF_ABBREV_H

#include "convert/dwarf/dwarf_file.h"
#include "convert/dwarf/form.h"

/* The attributes that are read. Each is the DW_AT_ of that name, or a vendor's equivalent. */
enum attribute_slot {
    SLOT_NONE,
    SLOT_NAME,
    SLOT_LINKAGE_NAME,
    SLOT_DECL_FILE,
    SLOT_DECL_LINE,
    SLOT_ABSTRACT_ORIGIN,
    SLOT_SPECIFICATION,
    SLOT_LOW_PC,
    SLOT_HIGH_PC,
    SLOT_RANGES,
    SLOT_CALL_FILE,
    SLOT_CALL_LINE,
    SLOT_CALL_COLUMN,
    SLOT_DISCRIMINATOR,
    SLOT_LOCATION,
    SLOT_DECLARATION,
    SLOT_STMT_LIST,
    SLOT_LANGUAGE,
    SLOT_COMP_DIR,
    SLOT_DWO_NAME,
    SLOT_DWO_ID,
    SLOT_ADDR_BASE,
    SLOT_RANGES_BASE,
    SLOT_RNGLISTS_BASE,
    SLOT_STR_OFFSETS_BASE,
    SLOT_COUNT
};
#define SLOT_BIT(slot) (1U << (slot))

/* What a DIE is to an index: any of these, or none. */
enum {
    ROLE_FUNCTION = 0x01, /* a subprogram with code */
    ROLE_INLINED_CALL = 0x02,
    ROLE_VARIABLE = 0x04, /* it may have a fixed address */
    ROLE_SHARED = 0x08,   /* another unit may refer to it */
};

struct attribute {
    uint64_t implicit_value; /* of a DW_FORM_implicit_const; else 0 */
    uint32_t form;           /* saturated, if it is unknown */
    uint8_t layout, slot;
};

/* A value of variable size, then `fixed_size` bytes. */
struct skip_step {
    uint32_t layout;
    uint32_t fixed_size;
};

struct abbrev {
    uint32_t fixed_size; /* of the values before the first step */
    uint16_t step_count;
    uint8_t roles;
    bool has_children;
    uint32_t first_step;      /* an index in the table's `steps` */
    uint32_t first_attribute; /* an index in the table's `attributes` */
    uint32_t slots;           /* the SLOT_BIT of each attribute that it has */
    uint16_t attribute_count;
    uint16_t tag;
    uint64_t code;
};

/* How to skip a DIE of a fixed size that has no role. */
struct die_stride {
    uint8_t size; /* 0 if the DIE is not so simple */
    int8_t depth_change;
};

/* Start from `= {}`, and reuse it for the tables of one file. */
struct abbrev_table {
    VECTOR(struct abbrev) abbrevs; /* by code */
    size_t dense_count;            /* so many have the codes 1, 2, 3... */
    VECTOR(struct attribute) attributes;
    VECTOR(struct skip_step) steps;
    struct die_stride strides[256]; /* by a DIE's first byte */
    struct window window;

    bool is_complete;
    uint64_t offset;
    struct encoding encoding;
    size_t read_size; /* of the last abbrev_table_compile */
};

/* Compiles the table at `offset` of `.debug_abbrev`, unless `table` has it already. If `only_code`
 * is not 0, the other abbreviations may be left out. */
bool abbrev_table_compile(struct abbrev_table *table, const struct dwarf_file *file,
                          uint64_t offset, struct encoding encoding, uint64_t only_code,
                          struct error *error);
void abbrev_table_free(struct abbrev_table *table);

const struct abbrev *abbrev_table_search(const struct abbrev_table *table, uint64_t code);

/* nullptr if no abbreviation has that code. */
ALWAYS_INLINE const struct abbrev *abbrev_table_find(const struct abbrev_table *table,
                                                     uint64_t code)
{
    return LIKELY(code - 1 < table->dense_count) ? &table->abbrevs.items[code - 1]
                                                 : abbrev_table_search(table, code);
}

/* Sets `shares_functions` and `shares_variables`, from whether any abbreviation of the file has a
 * reference that can leave its unit. Without any, nothing of a unit need outlive it. */
void abbrev_find_shared_dies(struct dwarf_file *file);

#endif
