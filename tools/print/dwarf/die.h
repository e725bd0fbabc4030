/* Encodes DIEs. All units share one abbreviation table, which grows by a declaration for each new
 * combination of tag and attributes. */
#ifndef SYMDEX_TOOLS_PRINT_DWARF_DIE_H
#define SYMDEX_TOOLS_PRINT_DWARF_DIE_H

#include "format/support/intern_table.h"
#include "tools/print/dwarf/target.h"

/* An attribute with its form, in the order in which a DIE stores them. */
enum exported_attribute {
    ATTRIBUTE_NAME,        /* an offset into .debug_str */
    ATTRIBUTE_INLINE_NAME, /* the DIE's `inline_name` */
    ATTRIBUTE_UNIT_NAME,   /* an offset into .debug_line_str, as is the next */
    ATTRIBUTE_COMP_DIR,
    ATTRIBUTE_LANGUAGE,
    ATTRIBUTE_STMT_LIST,
    ATTRIBUTE_LINKAGE_NAME,
    ATTRIBUTE_ABSTRACT_ORIGIN,
    ATTRIBUTE_DECL_FILE,
    ATTRIBUTE_DECL_LINE,
    ATTRIBUTE_INLINE,
    ATTRIBUTE_EXTERNAL,
    ATTRIBUTE_LOCATION, /* an address */
    ATTRIBUTE_LOW_PC,
    ATTRIBUTE_HIGH_PC,      /* a size */
    ATTRIBUTE_UNIT_HIGH_PC, /* an address, so that the size of a unit's DIE is fixed */
    ATTRIBUTE_RANGES,
    ATTRIBUTE_CALL_FILE,
    ATTRIBUTE_CALL_LINE,
    ATTRIBUTE_CALL_COLUMN,
    ATTRIBUTE_DISCRIMINATOR,
    ATTRIBUTE_COUNT
};

struct exported_die {
    uint8_t tag;
    bool has_children;
    uint32_t attribute_mask;
    const char *inline_name;
    uint64_t values[ATTRIBUTE_COUNT]; /* only those in the mask are initialized */
};

struct abbrev_writer {
    struct intern_table codes;
    byte_vector section; /* without its terminator */
};

static inline void die_init(struct exported_die *die, uint8_t tag, bool has_children)
{
    die->tag = tag;
    die->has_children = has_children;
    die->attribute_mask = 0;
}

static inline void die_set_value(struct exported_die *die, enum exported_attribute attribute,
                                 uint64_t value)
{
    die->attribute_mask |= 1U << attribute;
    die->values[attribute] = value;
}

/* For an attribute whose absence means 0. */
static inline void die_set_nonzero(struct exported_die *die, enum exported_attribute attribute,
                                   uint64_t value)
{
    if (value)
        die_set_value(die, attribute, value);
}

void die_append(const struct exported_die *die, struct export_target target,
                struct abbrev_writer *abbrevs, byte_vector *out);

#endif
