/* A default handle gives the original result or SYMDEX_DAMAGED, whatever happens to its file. */
#include "tests/support/fixture.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FUNCTION_COUNT = 12000, ROUND_COUNT = 24, LOOKUP_COUNT = 400 };

static unsigned seed = 1;

/* An index of several runs of chunks. Builds differ only in their first line number. */
static void build_index(const char *name, unsigned first_line)
{
    fixture_run(
        "seq %d | awk '{ printf \".type f%%d,@function\\nf%%d: .loc 1 %%d\\nnop\\n"
        ".skip %%d\\n.size f%%d,.-f%%d\\n\", $1, $1, %u + $1 * $1 %% 99991, $1 * $1 %% 61 + 1,"
        " $1, $1 } BEGIN { print \".file 1 \\\"many.c\\\"\" }' >many.s && "
        "gcc -shared -nostdlib -Wl,--build-id many.s -o app",
        FUNCTION_COUNT, first_line);
    fixture_convert("app", nullptr, name);
}

/* Returns false for SYMDEX_DAMAGED, and otherwise asserts the result that `original` has. */
static bool compare_random_lookup(const symdex *index, const symdex *original)
{
    symdex_symbol symbol, found_symbol;
    symdex_frame expected, frame;
    size_t count;
    cr_assert_eq(symdex_get_symbol(original, random_below(&seed, FUNCTION_COUNT), &symbol),
                 SYMDEX_OK);
    cr_assert_eq(symdex_lookup(original, symbol.address, 0, &expected, 1, &count), SYMDEX_OK);
    symdex_status status = symdex_lookup(index, symbol.address, 0, &frame, 1, &count);
    if (status == SYMDEX_OK) {
        cr_assert(count == 1 && frame.line == expected.line && !strcmp(frame.name, expected.name));
        status = symdex_lookup_data(index, symbol.address, 0, &found_symbol, 1, &count);
    }
    if (status == SYMDEX_OK)
        cr_assert(count == 1 && !strcmp(found_symbol.name, symbol.name));
    else
        cr_assert_eq(status, SYMDEX_DAMAGED);
    return status == SYMDEX_OK;
}

static size_t count_failed_lookups(const symdex *index, const symdex *original, size_t lookup_count)
{
    size_t failure_count = 0;
    for (size_t i = 0; i < lookup_count; i++)
        failure_count += !compare_random_lookup(index, original);
    return failure_count;
}

Test(overwrite, results_are_the_original_ones_or_errors_until_the_file_is_restored)
{
    build_index("old.symdex", 1);
    build_index("new.symdex", 5);
    symdex *original = fixture_open_index("old.symdex", SYMDEX_OPEN_PRELOAD);
    size_t size = symdex_get_info(original)->size;
    size_t failure_count = 0;
    for (unsigned round = 0; round < ROUND_COUNT; round++) {
        fixture_run("cp old.symdex app.symdex");
        symdex *index = fixture_open_index("app.symdex", 0);
        cr_assert_eq(count_failed_lookups(index, original, round / 3 % 4), 0);
        size_t offset = random_below(&seed, size);
        if (round % 3 == 0)
            fixture_run("cp new.symdex app.symdex");
        else if (round % 3 == 1)
            fixture_run("truncate -s %zu app.symdex", offset);
        else
            fixture_run("dd if=new.symdex of=app.symdex conv=notrunc count=%zuB status=none",
                        offset);
        failure_count += count_failed_lookups(index, original, LOOKUP_COUNT);
        fixture_run("cp old.symdex app.symdex");
        cr_assert_eq(count_failed_lookups(index, original, LOOKUP_COUNT), 0);
        cr_assert_eq(symdex_verify(index, nullptr), SYMDEX_OK);
        fixture_run(": >app.symdex");
        cr_assert_eq(count_failed_lookups(index, original, LOOKUP_COUNT), 0);
        symdex_close(index);
    }
    cr_assert_gt(failure_count, 0, "the index was loaded whole before it was overwritten");
    symdex_close(original);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

Test(overwrite, only_a_default_handle_keeps_a_descriptor_and_only_until_it_is_closed)
{
    build_index("app.symdex", 1);
    int initial_count = count_descriptors();
    symdex *mapped = fixture_open_index("app.symdex", SYMDEX_OPEN_MMAP);
    symdex *preloaded = fixture_open_index("app.symdex", SYMDEX_OPEN_PRELOAD);
    cr_assert_eq(count_descriptors(), initial_count);
    symdex *index = fixture_open_index("app.symdex", 0);
    cr_assert_eq(count_descriptors(), initial_count + 1);
    const symdex_info *info = symdex_get_info(index);
    cr_assert_arr_eq(info->data, symdex_get_info(preloaded)->data, info->size);
    symdex_close(index);
    cr_assert_eq(count_descriptors(), initial_count);
    symdex_close(mapped);
    symdex_close(preloaded);
}
