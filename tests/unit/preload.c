/* What a crash handler relies on: a preloaded handle allocates nothing and needs no file. */
#include "tests/support/fixture.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static thread_local size_t allocation_count;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// NOLINTBEGIN(bugprone-reserved-identifier): the names by which allocators let themselves be
// watched
void __sanitizer_malloc_hook(const volatile void *memory, size_t size);

[[gnu::visibility("default")]] void __sanitizer_malloc_hook(const volatile void *, size_t)
{
    allocation_count++;
}
// NOLINTEND(bugprone-reserved-identifier)
#else
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size)
{
    allocation_count++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    allocation_count++;
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    allocation_count++;
    return __libc_realloc(memory, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
#endif

/* Enough names to fill several blocks, each of which a default handle decompresses at first use. */
static void build_app(void)
{
    fixture_run(
        "seq -f 'int a_function_whose_name_takes_some_room_%%g(void) { return 1; }' 600 >many.c");
    fixture_run("gcc -g -O1 many.c $TESTDATA/logs/crash.c $TESTDATA/logs/library.c -o app");
    fixture_convert("app", nullptr, "app.symdex");
}

static uint64_t update_hash(uint64_t hash, const char *text, uint64_t number)
{
    for (; *text; text++)
        hash = hash * 31 + (unsigned char)*text;
    return hash * 31 + number;
}

struct lookup_summary {
    uint64_t hash; /* of every result */
    size_t frames, failure_count, allocation_count;
};

static struct lookup_summary look_up_all_addresses(const symdex *index)
{
    static const unsigned flag_sets[] = {0, SYMDEX_SHORT_NAMES | SYMDEX_RELATIVE_PATHS,
                                         SYMDEX_DWARF_NAMES | SYMDEX_NEAREST_EITHER |
                                             SYMDEX_RETURN_ADDRESS};
    struct lookup_summary summary = {};
    size_t initial_count = allocation_count;
    symdex_placement placement;
    summary.failure_count += symdex_place_base(index, 0x7000, &placement) != SYMDEX_OK;
    for (uint64_t pc = placement.start; pc < placement.start + 0x4000; pc++) {
        uint64_t address;
        summary.failure_count += symdex_link_address(index, &placement, pc, &address) != SYMDEX_OK;
        for (size_t set = 0; set < sizeof flag_sets / sizeof *flag_sets; set++) {
            symdex_frame frames[8];
            size_t count = 0;
            summary.failure_count +=
                symdex_lookup(index, address, flag_sets[set], frames, 8, &count) != SYMDEX_OK;
            for (size_t i = 0; i < count; i++, summary.frames++) {
                summary.hash = update_hash(summary.hash, frames[i].name, frames[i].line);
                summary.hash = update_hash(summary.hash, frames[i].file, frames[i].column);
                summary.hash =
                    update_hash(summary.hash, frames[i].start_file, frames[i].start_line);
            }
        }
    }
    summary.allocation_count = allocation_count - initial_count;
    return summary;
}

static struct lookup_summary summarize_default_handle(void)
{
    symdex *index = fixture_open_index("app.symdex", 0);
    struct lookup_summary summary = look_up_all_addresses(index);
    symdex_close(index);
    cr_assert_gt(summary.frames, 600);
    cr_assert_gt(summary.allocation_count, 0, "allocations are not being counted");
    return summary;
}

static void expect_safe_and_equal(symdex *index, struct lookup_summary expected)
{
    struct lookup_summary summary = look_up_all_addresses(index);
    cr_expect_eq(summary.allocation_count, 0);
    cr_expect_eq(summary.failure_count, 0);
    cr_expect_eq(summary.hash, expected.hash);
    symdex_close(index);
}

Test(preload, lookups_allocate_nothing_and_outlive_the_file)
{
    build_app();
    struct lookup_summary expected = summarize_default_handle();
    symdex *index = fixture_open_index("app", SYMDEX_OPEN_PRELOAD);
    fixture_run(": >app.symdex; : >app");
    expect_safe_and_equal(index, expected);
}

Test(preload, an_embedded_index_outlives_its_binary)
{
    build_app();
    struct lookup_summary expected = summarize_default_handle();
    fixture_run("objcopy --add-section .symdex=app.symdex app && rm app.symdex");
    symdex *index = fixture_open_index("app", SYMDEX_OPEN_PRELOAD);
    fixture_run(": >app");
    expect_safe_and_equal(index, expected);
}

Test(preload, an_index_in_memory_outlives_the_buffer)
{
    build_app();
    struct lookup_summary expected = summarize_default_handle();
    symdex *mapped = fixture_open_index("app.symdex", 0);
    const symdex_info *info = symdex_get_info(mapped);
    symdex_options options = {.size = sizeof options, .flags = SYMDEX_OPEN_PRELOAD};
    symdex *index;
    cr_assert_eq(symdex_open_memory(info->data, info->size, &options, nullptr, &index), SYMDEX_OK);
    symdex_close(mapped);
    expect_safe_and_equal(index, expected);
}

Test(preload, placing_a_relocatable_file_allocates_nothing_without_preloading)
{
    symdex *index = fixture_open("gcc -g -c", "logs/library.c");
    symdex_placement placement;
    size_t initial_count = allocation_count;
    symdex_status status = symdex_place_base(index, 0x7000, &placement);
    cr_expect_eq(allocation_count - initial_count, 0);
    cr_expect_eq(status, SYMDEX_OK);
    cr_expect_eq(placement.start, 0x7000);
    symdex_close(index);
}
