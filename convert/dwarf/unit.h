/* A unit of `.debug_info` in memory: its header, and its DIEs with their raw attribute values. */
#ifndef SYMDEX_CONVERT_DWARF_UNIT_H
#define SYMDEX_CONVERT_DWARF_UNIT_H

#include "convert/dwarf/abbrev.h"
#include "convert/section/raw_unit.h"
#include "convert/support/work_limit.h"

/* For what the units of one section read again and again. */
struct unit_work_limits {
    struct work_limit abbrevs, range_lists, strings;
};

/* `info_size` is the decompressed size of the section with the units. */
struct unit_work_limits unit_work_limits_create(const struct dwarf_file *file, uint64_t info_size,
                                                struct error *error);

/* Memory that one thread reuses for the units of one file. Start from `= {}`. */
struct unit_buffers {
    struct abbrev_table abbrev_table;
    struct window addresses, string_offsets, strings, range_header, range_offsets, ranges, rnglists;
};

void unit_buffers_free(struct unit_buffers *buffers);

/* What a split unit takes from its skeleton, and any other unit from its root DIE. */
struct address_bases {
    uint64_t low_pc;
    uint64_t addr_base, ranges_base;
    uint64_t address_count; /* of its table in `.debug_addr`; 0 without DW_AT_addr_base */
};

/* Where a unit's contributions to the other sections of a package start. 0 in any other file. */
struct contributions {
    uint64_t abbrev, str_offsets, rnglists;
};

/* Set the first six fields, and leave the others zero. */
struct dwarf_unit {
    const struct dwarf_file *file;
    const struct raw_unit *raw;
    const char *section_name;
    struct error *parse_error;
    struct unit_work_limits *work_limits;
    struct unit_buffers *buffers;

    struct encoding encoding;
    uint8_t type; /* DW_UT_* */
    uint64_t abbrev_offset;
    uint64_t dwo_id;
    struct cursor dies;

    struct address_bases bases;
    uint64_t str_offsets_base, rnglists_base;
    bool has_str_offsets_base, has_rnglists_base;
    uint8_t str_offset_size; /* llvm-dwp may widen it for a DWARF32 unit */
    uint64_t rnglists_start; /* of its contribution to a package */
};

struct die {
    const uint8_t *start;
    const struct abbrev *abbrev;
    struct attribute_value values[SLOT_COUNT]; /* those that the abbreviation has */
};

/* Sets the unit's parse error, for the byte at `where`. Returns false. */
[[gnu::format(printf, 3, 4), gnu::cold]]
bool unit_fail(const struct dwarf_unit *unit, const uint8_t *where, const char *format, ...);

static inline bool unit_has_failed(const struct dwarf_unit *unit)
{
    return error_is_set(unit->parse_error);
}

/* Short reads are free: each takes a DIE, and the threads need not share a counter for them. */
static inline void unit_charge_work(const struct dwarf_unit *unit, struct work_limit *limit,
                                    size_t size)
{
    enum { FREE_SIZE = 256 };
    if (UNLIKELY(size > FREE_SIZE) && !work_limit_charge(limit, size))
        unit_fail(unit, unit->raw->bytes, "too many %s", limit->subject);
}

/* Reads up to the root DIE. False for a malformed header, a type unit, or a unit without DIEs. */
bool unit_read_header(struct dwarf_unit *unit);

/* Compiles the unit's abbreviations, or with `is_root_only` just the root's, and reads the root
 * DIE. Leaves `children` after it. */
bool unit_read_root(struct dwarf_unit *unit, uint64_t abbrev_base, bool is_root_only,
                    struct die *root, struct cursor *children);

/* Says why the DIE at `start` cannot be read. `abbrev` is nullptr if its code is unknown. */
bool die_fail(const struct dwarf_unit *unit, const uint8_t *start, const struct abbrev *abbrev);

/* Reads the values of a DIE whose start and abbreviation are set. Returns their end, or nullptr if
 * they are malformed. */
const uint8_t *die_read_values(const struct dwarf_unit *unit, const uint8_t *values,
                               struct die *die);

/* Reads a whole DIE, which must not be a null entry. */
bool die_read(const struct dwarf_unit *unit, struct cursor *at, struct die *die);

static inline bool die_has_attribute(const struct die *die, enum attribute_slot slot)
{
    return die->abbrev->slots & SLOT_BIT(slot);
}

/* A constant or an offset. 0 if the attribute is absent. */
static inline uint64_t die_get_number(const struct die *die, enum attribute_slot slot)
{
    return die_has_attribute(die, slot) ? die->values[slot].number : 0;
}

static inline die_ref unit_get_die_ref(const struct dwarf_unit *unit, const uint8_t *die)
{
    return die_ref_create(unit->file->reference_space,
                          unit->raw->offset + (uint64_t)(die - unit->raw->bytes));
}

#endif
