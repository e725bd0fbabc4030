/*
 * A synthetic program of any size, computed from a few parameters.
 *
 * Unit U is /generated/unitU.c, and holds `functions` functions that lie end to end. Each function
 * is one line sequence of `rows` rows of ROW_SIZE bytes. Its inlined calls nest: the one at depth D
 * runs from row D up to the last row, which is the function's own again. Each is a copy of one of
 * the HELPERS functions that unit U declares in /generated/unitU.h.
 */
#ifndef SYMDEX_TOOLS_BENCH_GENERATE_SHAPE_H
#define SYMDEX_TOOLS_BENCH_GENERATE_SHAPE_H

#include <stdint.h>
#include <stdio.h>

enum { TEXT_START = 0x10000, ROW_SIZE = 4, HELPERS = 16, NAME_SIZE = 32 };

struct shape {
    uint64_t units;
    uint64_t functions; /* in each unit */
    uint64_t rows;      /* in each function */
    uint64_t depth;
    uint64_t types;   /* bytes of type DIEs in each unit, which no lookup needs */
    uint64_t strings; /* bytes of .debug_str that nothing refers to */
    uint64_t cross;   /* if set, a helper may come from any unit */
    uint64_t zeros;   /* if set, only each function's first and last rows have a line */
    uint64_t dwarf64;
};

struct generated_location {
    uint32_t line, column;
};

/* A pseudorandom hash, so that the DWARF and its index compress no better than real ones. */
uint64_t hash_pair(uint64_t a, uint64_t b);

/* Functions and helpers are each numbered across the whole program. */
uint64_t get_function_count(const struct shape *shape);
uint64_t get_row_address(const struct shape *shape, uint64_t function, uint64_t row);
uint64_t get_row_depth(const struct shape *shape, uint64_t row);
struct generated_location get_row_location(const struct shape *shape, uint64_t function,
                                           uint64_t row);
uint64_t get_inlined_helper(const struct shape *shape, uint64_t function, uint64_t depth);
struct generated_location get_call_location(const struct shape *shape, uint64_t function,
                                            uint64_t depth);
uint32_t get_function_line(const struct shape *shape, uint64_t function);
uint32_t get_helper_line(uint64_t helper);

/* Names fill NAME_SIZE exactly, so a name's index gives its offset in a string table. */
void format_function_name(uint64_t function, char name[NAME_SIZE]);
void format_helper_name(uint64_t helper, char name[NAME_SIZE]);

/* Prints what `llvm-symbolizer --addresses --verbose` must print for some addresses: in the first
 * and last functions, and scattered between them. */
void print_results(const struct shape *shape, FILE *out);

#endif
