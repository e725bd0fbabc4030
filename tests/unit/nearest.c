/* The nearest line, against its definition, on seeded line tables whose sequences touch. */
#include "tests/support/fixture.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>
#include <stdio.h>

enum { ROW_COUNT = 40000 }; /* enough for the writer to split them into slices */

static struct {
    uint64_t start, end;
    unsigned sequence, line, column;
} rows[ROW_COUNT];

/* Each section is a sequence, and the linker puts them end to end. */
static void write_source(void)
{
    fixture_run("true");
    FILE *source = fopen("rows.s", "w");
    cr_assert_not_null(source);
    fputs(".file 1 \"rows.c\"\n.text\n.globl _start\n_start:\n", source);
    unsigned seed = 7;
    unsigned sequence = 0;
    uint64_t address = 0;
    for (size_t i = 0; i < ROW_COUNT; i++) {
        bool last = i + 1 == ROW_COUNT || !random_below(&seed, 8);
        uint64_t size = random_below(&seed, 4) + last;
        rows[i].start = address;
        rows[i].end = address += size;
        rows[i].sequence = sequence;
        rows[i].line = random_below(&seed, 2) ? 0 : (unsigned)random_below(&seed, 3) + 1;
        rows[i].column = (unsigned)random_below(&seed, 2);
        fprintf(source, ".loc 1 %u %u\n", rows[i].line, rows[i].column);
        while (size--)
            fputs("nop\n", source);
        if (last)
            fprintf(source, ".section .text.%u,\"ax\"\n", ++sequence);
    }
    fclose(source);
}

/* Both return the index of the nearest row with a line, or `row` if there is none. */
static size_t find_previous_row(size_t row)
{
    for (size_t i = row; i > 0 && rows[i - 1].sequence == rows[row].sequence; i--)
        if (rows[i - 1].line)
            return i - 1;
    return row;
}

static size_t find_next_row(size_t row)
{
    size_t found = row;
    for (size_t i = row + 1; i < ROW_COUNT && rows[i].sequence == rows[row].sequence; i++)
        if (rows[i].line && (found == row || rows[i].start == rows[found].start))
            found = i;
    return found;
}

static size_t find_expected_row(size_t row, uint64_t address, unsigned flags)
{
    size_t before = flags & SYMDEX_NEAREST_PREV && !rows[row].line ? find_previous_row(row) : row;
    size_t after = flags & SYMDEX_NEAREST_NEXT && !rows[row].line ? find_next_row(row) : row;
    if (before == row || after == row)
        return before == row ? after : before;
    return address - rows[before].start <= rows[after].start - address ? before : after;
}

Test(nearest, each_mode_takes_the_row_that_its_definition_gives_and_stays_in_the_sequence)
{
    write_source();
    fixture_run("clang-22 --target=x86_64-linux-gnu -nostdlib -static -fuse-ld=lld rows.s -o app");
    fixture_convert("app", nullptr, "app.symdex");
    uint64_t base = fixture_find_symbol("app", "_start");
    symdex *index;
    cr_assert_eq(symdex_open("app.symdex", nullptr, nullptr, &index), SYMDEX_OK);
    size_t estimate_count = 0;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        for (uint64_t address = rows[row].start; address < rows[row].end; address++) {
            for (unsigned flags = 0; flags <= SYMDEX_NEAREST_EITHER; flags += SYMDEX_NEAREST_PREV) {
                size_t expected = find_expected_row(row, address, flags);
                symdex_frame frame;
                size_t depth;
                cr_assert_eq(symdex_lookup(index, base + address, flags, &frame, 1, &depth),
                             SYMDEX_OK);
                cr_assert(depth == 1 && frame.line == rows[expected].line &&
                              frame.column == rows[expected].column &&
                              !(frame.flags & SYMDEX_FRAME_APPROXIMATE) == (expected == row),
                          "row %zu with flags %#x", row, flags);
                estimate_count += expected != row;
            }
        }
    }
    cr_assert_gt(estimate_count, ROW_COUNT);
    cr_assert_eq(symdex_verify(index, nullptr), SYMDEX_OK);
    symdex_close(index);
}
