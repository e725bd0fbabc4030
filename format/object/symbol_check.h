/*
 * Compares a binary's symbols with a reference: an index, or a debug file. `strip` and objcopy
 * remove symbols and change their binding, so either side may have only a subset. The two conflict
 * if both have symbols at one address, and no name there is common to them.
 */
#ifndef SYMDEX_FORMAT_OBJECT_SYMBOL_CHECK_H
#define SYMDEX_FORMAT_OBJECT_SYMBOL_CHECK_H

#include "format/object/symbol_table.h"

enum {
    /* Any number of symbols may share one long name, so reading whole names is not linear. */
    SYMBOL_NAME_PREFIX_SIZE = 1024,
    /* For the same reason, a matcher examines at most this many symbols of one address. */
    SYMBOL_ALIAS_COUNT_MAX = 64,
};

enum symbol_match { SYMBOL_MATCH_UNKNOWN, SYMBOL_MATCH_SAME, SYMBOL_MATCH_DIFFERENT };

/* Compares `name` with the reference's symbols that have a size and start at `address`. */
typedef enum symbol_match symbol_matcher(void *context, uint64_t address, const char *name);

struct symbol_comparison {
    const struct object_file *binary;
    symbol_matcher *match;
    void *context;
    /* How many symbols of each table to compare; SIZE_MAX for all. A small `.symtab` is always
     * compared whole. */
    size_t static_sample_count, dynamic_sample_count;
};

/* Whether the symbols conflict. After a read error, sets `error` and returns false. */
bool symbol_check_find_conflict(const struct symbol_comparison *check, struct error *error);

/* The table is empty if it is absent, malformed or compressed, or if its symbols have no sizes. */
struct symbol_table symbol_check_find_table(const struct object_file *binary,
                                            enum symbol_table_kind kind);

/* Whether `entry` defines a function or variable that has a size and a name in `table`. */
bool symbol_is_comparable(const struct symbol_table *table, const struct symbol_entry *entry);

/* Reads the start of the name at `name_offset`, which must lie within the table's names. */
bool symbol_read_name_prefix(const struct symbol_table *table, uint32_t name_offset,
                             struct error *error, char name[SYMBOL_NAME_PREFIX_SIZE + 1]);

/* Ignores versions: `.symtab` may have `stdout@GLIBC_2.2.5` where `.dynsym` has `stdout`. */
bool symbol_names_match(const char *left, const char *right);

#endif
