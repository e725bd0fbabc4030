/*
 * Records the address ranges in which the index matches the DWARF, and those in which it differs.
 *
 * Several units or functions can describe one address (COMDAT copies, ICF, aliases), and
 * the index keeps one of them. So a difference from one description counts only if no other
 * description of that address agrees with the index.
 */
#ifndef SYMDEX_TOOLS_COMMANDS_VERIFY_RANGE_COMPARISON_H
#define SYMDEX_TOOLS_COMMANDS_VERIFY_RANGE_COMPARISON_H

#include "format/support/vector.h"

struct extent {
    uint64_t start, end;
};

typedef VECTOR(struct extent) extent_vector;

void extents_sort(extent_vector *extents);

/* Sorts the extents, and joins those that touch. */
void extents_merge(extent_vector *extents);

/* In merged extents, the first that ends after an address, or nullptr. */
const struct extent *extents_find(const extent_vector *extents, uint64_t address);

static inline bool extents_contain(const extent_vector *extents, uint64_t address)
{
    const struct extent *extent = extents_find(extents, address);
    return extent && extent->start <= address;
}

/* Narrows an extent to its first run of addresses outside merged extents. False if it has none. */
bool extent_narrow(const extent_vector *extents, struct extent *extent);

/* A string, or a number if `text` is nullptr. */
struct field_value {
    const char *text;
    uint64_t number;
};

struct difference {
    struct extent extent;
    const char *field;
    size_t frame; /* counted from the innermost, which is 1; 0 if the field is no frame's */
    struct field_value in_index, in_binary;
};

struct range_comparison {
    extent_vector matches;
    VECTOR(struct difference) differences;
};

void range_comparison_add_match(struct range_comparison *comparison, struct extent extent);

/* Reduces `differences` to one for each address range that has no match, in address order. */
void range_comparison_resolve(struct range_comparison *comparison);

void range_comparison_deinit(struct range_comparison *comparison);

#endif
