/* What one unit says about code and variables, read through libdw. */
#ifndef SYMDEX_TOOLS_COMMANDS_VERIFY_REFERENCE_UNIT_H
#define SYMDEX_TOOLS_COMMANDS_VERIFY_REFERENCE_UNIT_H

#include "tools/commands/verify/libdw.h"
#include "tools/commands/verify/range_comparison.h"

/* Strings are libdw's, and never nullptr. */
struct reference_path {
    const char *directory; /* DW_AT_comp_dir, which a relative name may need */
    const char *name;
};

struct reference_location {
    struct reference_path file;
    uint32_t line, column, discriminator;
};

/*
 * A row applies up to the address of the next. libdw sorts all of a unit's rows by address and
 * forgets their sequences, so where sequences overlap, or one ends at a row's address, it cannot
 * tell which row applies. There the rows before it are candidates too, and so is having no row.
 */
struct reference_row {
    uint64_t address;
    struct reference_location location;
    bool end_sequence; /* such a row has no location */
    bool is_ambiguous;
    size_t first_candidate; /* the row's own index unless it is ambiguous */
};

static constexpr uint32_t NO_SCOPE = UINT32_MAX;

/* A function with code, or an inlined call. */
struct reference_scope {
    const char *name, *short_name;
    struct reference_location decl_location, call_location;
    uint64_t start;
    bool has_start;
    uint32_t parent;   /* NO_SCOPE for a function */
    uint32_t function; /* the outermost scope above it, or itself */
    uint32_t depth;    /* a function's is 1 */
};

struct reference_range {
    struct extent extent;
    uint32_t scope, function;
};

struct reference_variable {
    uint64_t address;
    struct reference_location decl_location;
};

struct reference_unit {
    uint64_t
        code_mask; /* clears the Thumb bit, which GNU as leaves in the addresses of functions */
    VECTOR(struct reference_row) rows;
    VECTOR(struct reference_scope) scopes; /* in the order of their DIEs */
    VECTOR(struct reference_range) ranges; /* by function, then by scope */
    VECTOR(struct reference_variable) variables;
};

/* Replaces the contents of `unit`, which starts with only its mask. `skeleton` has the line table
 * and `tree` the functions: without split DWARF they are one DIE. Returns nullptr, or an error
 * message.
 */
const char *reference_unit_read(Dwarf_Die *skeleton, Dwarf_Die *tree, struct reference_unit *unit);
void reference_unit_deinit(struct reference_unit *unit);

/* The number of rows that start at or before an address. */
size_t reference_unit_count_rows(const struct reference_unit *unit, uint64_t address);

#endif
