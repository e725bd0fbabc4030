/* The reference decoder's tables: reference_decoder.c fills them, reference_lookup.c reads them. */
#ifndef SYMDEX_TESTS_SUPPORT_REFERENCE_INDEX_H
#define SYMDEX_TESTS_SUPPORT_REFERENCE_INDEX_H

#include "format/support/vector.h"
#include "query/symdex.h"

#include <criterion/criterion.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail_requirement(#condition))

[[noreturn]] static inline void fail_requirement(const char *condition)
{
    cr_assert_fail("the index violates SPEC.md: %s", condition);
    abort();
}

// clang-format off
enum reference_part_kind {
    CODES = 1, BLOCKS, ROWS, FUNCTION_RANGES, INLINED_CALLS, CALL_SITES, FUNCTIONS, SYMBOLS, FILES,
    PATH_BLOCKS, PATHS, NAME_BLOCKS, NAMES, SECTIONS, SEGMENTS, KIND_COUNT
};
enum code_name {
    LINE_INNER, LINE_OUTER, LINE_OTHER, LINE_NEW_FILE, LINE_ENTERED, OP, INLINED_CALL, ROW_FLAGS,
    DISCRIMINATOR, DISTANCE, FILE_INDEX, COLUMN, LENGTH, CODE_COUNT
};
enum reference_line_base { INNER, OUTER, OTHER, NEW_FILE };
enum { TOKEN_COUNT = 242, COLUMNS_MAX = 7 };

union reference_record {
    uint64_t columns[COLUMNS_MAX];
    struct { uint64_t address, offset, function_range_count, inlined_call_count; } block;
    struct { uint64_t base, function, symbol, starts_at_base; } function_range;
    struct { uint64_t parent, call_site, start; } inlined_call;
    struct { uint64_t function, file, line, column, discriminator; } call_site;
    struct { uint64_t name, file, line, short_name; } function;
    struct { uint64_t address, name, extent, enclosing, flags, file, line; } symbol;
    struct { uint64_t relative; } file;
    struct { uint64_t offset, size; } strings;
    struct { uint64_t address, size, name, executable; } section;
    struct { uint64_t address, size, file_offset, file_size, permissions; } segment;
};
// clang-format on

struct reference_part {
    const uint8_t *bytes;
    uint64_t size, count, parameter;
    union reference_record *records; /* of a table */
    char **strings;
};

struct reference_index_row {
    uint64_t start, previous_distance, next_distance;
    uint32_t function_range, inlined_call; /* links */
    bool has_location;
    uint32_t file, line, column, discriminator;
};

/* A Huffman code's tokens, sorted by length and then by value. */
struct reference_code {
    struct {
        unsigned token, length, codeword;
    } codewords[TOKEN_COUNT];
    size_t count;
};

struct reference_index {
    byte_vector file;
    symdex_info info;
    VECTOR(symdex_segment) segments;
    struct reference_part parts[KIND_COUNT];
    struct reference_code codes[CODE_COUNT];
    VECTOR(struct reference_index_row) rows;
};

static inline const union reference_record *get_record(const struct reference_index *index,
                                                       enum reference_part_kind kind,
                                                       uint64_t record_index)
{
    REQUIRE(record_index < index->parts[kind].count);
    return &index->parts[kind].records[record_index];
}

static inline const union reference_record *get_call_site(const struct reference_index *index,
                                                          uint64_t call_link)
{
    return get_record(index, CALL_SITES,
                      get_record(index, INLINED_CALLS, call_link - 1)->inlined_call.call_site);
}

/* The callee of the inlined call at `call_link`; if that is 0, the function of `range_link`. */
static inline const union reference_record *get_function(const struct reference_index *index,
                                                         uint64_t range_link, uint64_t call_link)
{
    return get_record(
        index, FUNCTIONS,
        call_link ? get_call_site(index, call_link)->call_site.function
                  : get_record(index, FUNCTION_RANGES, range_link - 1)->function_range.function);
}

#endif
