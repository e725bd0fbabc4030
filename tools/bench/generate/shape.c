#include "tools/bench/generate/shape.h"

#include "format/support/hints.h"
#include "format/support/vector.h"

#include <inttypes.h>

enum { FUNCTION_LINES = 40, HELPER_LINES = 10, COLUMNS = 60, SAMPLED_FUNCTIONS = 24 };

uint64_t hash_pair(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a + 1) * 0x9e3779b97f4a7c15 + b;
    for (int round = 0; round < 2; round++)
        mixed = (mixed ^ mixed >> 31) * 0xd6e8feb86659fd93;
    return mixed >> 16;
}

uint64_t get_function_count(const struct shape *shape)
{
    return shape->units * shape->functions;
}

uint64_t get_row_address(const struct shape *shape, uint64_t function, uint64_t row)
{
    return TEXT_START + (function * shape->rows + row) * ROW_SIZE;
}

uint64_t get_row_depth(const struct shape *shape, uint64_t row)
{
    return row == shape->rows - 1 ? 0 : MIN(row, shape->depth);
}

uint64_t get_inlined_helper(const struct shape *shape, uint64_t function, uint64_t depth)
{
    uint64_t drawn = hash_pair(function, depth);
    uint64_t unit = shape->cross ? drawn / HELPERS % shape->units : function / shape->functions;
    return unit * HELPERS + drawn % HELPERS;
}

uint32_t get_function_line(const struct shape *shape, uint64_t function)
{
    return (uint32_t)(1 + function % shape->functions * FUNCTION_LINES);
}

uint32_t get_helper_line(uint64_t helper)
{
    return (uint32_t)(1 + helper % HELPERS * HELPER_LINES);
}

/* Somewhere in the body of the function, or of the helper at a depth. */
static struct generated_location choose_location(const struct shape *shape, uint64_t function,
                                                 uint64_t depth, uint64_t drawn)
{
    uint32_t first = depth ? get_helper_line(get_inlined_helper(shape, function, depth))
                           : get_function_line(shape, function);
    uint64_t lines = depth ? HELPER_LINES : FUNCTION_LINES;
    return (struct generated_location){first + (uint32_t)(drawn % lines),
                                       1 + (uint32_t)(drawn / lines % COLUMNS)};
}

struct generated_location get_row_location(const struct shape *shape, uint64_t function,
                                           uint64_t row)
{
    struct generated_location location =
        choose_location(shape, function, get_row_depth(shape, row), hash_pair(~function, row));
    if (shape->zeros && row > 0 && row < shape->rows - 1)
        location.line = 0;
    return location;
}

struct generated_location get_call_location(const struct shape *shape, uint64_t function,
                                            uint64_t depth)
{
    /* As in real code, one helper calls another from the same location in each of its copies. */
    uint64_t caller = depth > 1 ? get_inlined_helper(shape, function, depth - 1) : ~function;
    return choose_location(shape, function, depth - 1,
                           hash_pair(caller, get_inlined_helper(shape, function, depth)));
}

static void make_name(const char *kind, uint64_t index, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "%.4s_%015" PRIx64 "_%010" PRIu32, kind,
             hash_pair(index, (uint8_t)kind[0]) & 0xffffffffffff, (uint32_t)index);
}

void format_function_name(uint64_t function, char name[NAME_SIZE])
{
    make_name("work", function, name);
}

void format_helper_name(uint64_t helper, char name[NAME_SIZE])
{
    make_name("help", helper, name);
}

static void print_frame(const struct shape *shape, uint64_t function, uint64_t depth,
                        struct generated_location location, FILE *out)
{
    uint64_t unit = function / shape->functions;
    uint64_t helper = get_inlined_helper(shape, function, depth);
    char name[NAME_SIZE];
    char suffix = depth ? 'h' : 'c';
    if (depth)
        format_helper_name(helper, name);
    else
        format_function_name(function, name);
    fprintf(out,
            "%s\n"
            "  Filename: /generated/unit%" PRIu64 ".%c\n"
            "  Function start filename: /generated/unit%" PRIu64 ".%c\n"
            "  Function start line: %" PRIu32 "\n"
            "  Function start address: 0x%" PRIx64 "\n"
            "  Line: %" PRIu32 "\n"
            "  Column: %" PRIu32 "\n",
            name, unit, suffix, depth ? helper / HELPERS : unit, suffix,
            depth ? get_helper_line(helper) : get_function_line(shape, function),
            get_row_address(shape, function, depth), location.line, location.column);
}

static void print_result(const struct shape *shape, uint64_t function, uint64_t row, FILE *out)
{
    fprintf(out, "0x%" PRIx64 "\n", get_row_address(shape, function, row) + row % ROW_SIZE);
    uint64_t depth = get_row_depth(shape, row);
    print_frame(shape, function, depth, get_row_location(shape, function, row), out);
    for (; depth > 0; depth--)
        print_frame(shape, function, depth - 1, get_call_location(shape, function, depth), out);
    fputc('\n', out);
}

void print_results(const struct shape *shape, FILE *out)
{
    uint64_t count = get_function_count(shape);
    for (uint64_t i = 0; i < SAMPLED_FUNCTIONS; i++) {
        uint64_t function = i == 0 ? 0 : i == 1 ? count - 1 : hash_pair(i, 0) % count;
        uint64_t rows[] = {0, shape->depth, hash_pair(i, 1) % shape->rows, shape->rows - 1};
        for (size_t j = 0; j < ARRAY_SIZE(rows); j++)
            print_result(shape, function, rows[j], out);
    }
}
