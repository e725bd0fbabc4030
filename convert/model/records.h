/*
 * The packed records that extractors produce and the model sorts by address: a function range with
 * its inlined calls, a line sequence, and a variable. All numbers are ULEB128s, and all addresses
 * are relative to the record's start, which is its sort key.
 */
#ifndef SYMDEX_CONVERT_MODEL_RECORDS_H
#define SYMDEX_CONVERT_MODEL_RECORDS_H

#include "convert/model/string_store.h"
#include "convert/support/line_row.h"
#include "format/support/bit_writer.h"

/* A function or variable in the source, as far as its own unit describes it. */
struct unit_declaration {
    string_ref linkage_name, name;
    uint32_t table; /* the ID of the line table that has its file, or 0 for no file */
    uint32_t file, line;
    uint64_t continuation; /* if not 0, the extractor completes the declaration from this */
};
enum { PACKED_DECLARATION_SIZE_MAX = 6 * ULEB_SIZE_MAX };

uint8_t *declaration_pack(uint8_t *to, const struct unit_declaration *declaration);
struct unit_declaration declaration_unpack(struct cursor *at);

/* ---- Functions ---- */

enum {
    FUNCTION_HAS_LOW_PC = 1,
    FUNCTION_IS_UNVERIFIED = 2,  /* its address alone does not prove it live: see liveness.c */
    FUNCTION_IS_UNCONFIRMED = 4, /* no symbol names it either, so it is live only if uncontested */
};

/* One address range of a function. */
struct function_record {
    uint64_t start, end;
    uint64_t priority; /* where functions overlap, the greatest wins */
    uint64_t base;     /* its DW_AT_low_pc, or else `start` */
    uint32_t table;    /* the ID of the line table with its lines and its calls' files, or 0 */
    uint32_t flags;
    struct cursor declarations; /* the function's own first, then those of its calls */
    struct cursor files;        /* the distinct file indexes of its calls */
    struct cursor calls;        /* for inline_tree_unpack */
};

void function_record_pack(byte_vector *bytes, const struct function_record *record);
struct function_record function_record_unpack(uint64_t start, struct cursor payload);

struct inlined_call {
    uint32_t parent;      /* the index plus one of the call that it is inlined into, or 0 */
    uint32_t declaration; /* an index in the record's declarations */
    uint32_t file, line, column, discriminator; /* of the call site */
    uint64_t start_plus_one;                    /* from the record's base; 0 if it has no start */
};

/* From an offset in a function range up to the next inline range. */
struct inline_range {
    uint32_t offset;
    uint32_t call; /* the index plus one of the innermost inlined call, or 0 */
};

/* Start from `= {}`, and reuse it. Parents come before their calls, and the first range is at 0. */
struct inline_tree {
    VECTOR(struct inlined_call) calls;
    VECTOR(struct inline_range) ranges;
};

void inline_tree_pack(byte_vector *bytes, const struct inline_tree *tree);
void inline_tree_unpack(struct cursor packed, struct inline_tree *tree);
void inline_tree_free(struct inline_tree *tree);

/* ---- Line sequences ---- */

enum {
    SEQUENCE_IS_UNVERIFIED = 1,    /* it starts at a tombstone, or where sections share addresses */
    SEQUENCE_MAY_BE_DISCARDED = 2, /* a discarded section of its unit reaches its start */
    SEQUENCE_IS_FIRST = 4,         /* no sequence precedes it in the input */
    SEQUENCE_IS_DUPLICATE = 8,     /* of a COMDAT copy: it has no rows, and is only counted */
};

struct sequence_record {
    uint64_t start, end;
    uint64_t position; /* in the input; where sequences overlap, the earliest wins */
    uint32_t table;    /* the ID of its line table */
    uint32_t flags;
    uint32_t first_line; /* even if a later row at that address hides it */
    uint32_t row_count;
    struct cursor files; /* the distinct file indexes of its rows */
    struct cursor rows;  /* for line_rows_unpack */
};

void sequence_record_pack(byte_vector *bytes, const struct sequence_record *record);
struct sequence_record sequence_record_unpack(uint64_t start, struct cursor payload);

/* Appends the rows that say something new, and returns their count. The first is at offset 0. */
uint32_t line_rows_pack(byte_vector *bytes, const struct line_row *rows, size_t count);

/* Replaces `rows`. Two share an address only if the first has a line and the second has line 0. */
void line_rows_unpack(struct cursor packed, uint64_t start, line_row_vector *rows);

#endif
