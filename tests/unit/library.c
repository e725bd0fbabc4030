/* What symdex.h promises of its calls. */
#include "format/support/hints.h"
#include "format/support/memory.h"
#include "format/support/vector.h"
#include "tests/support/fixture.h"

#include <criterion/criterion.h>

enum { FRAME_CAPACITY = 8 };

static symdex *app;
static uint64_t deepest_address; /* an address with the longest chain */
static size_t deepest_count;

static int find_deepest_address(void *, const symdex_range *range)
{
    if (range->count > deepest_count) {
        deepest_address = range->start;
        deepest_count = range->count;
    }
    return 0;
}

static void open_app(void)
{
    app = fixture_open("gcc -g -O2", "example.c");
    cr_assert_eq(symdex_walk(app, 0, UINT64_MAX, 0, find_deepest_address, nullptr), SYMDEX_OK);
}

static void close_app(void)
{
    symdex_close(app);
}

TestSuite(library, .init = open_app, .fini = close_app);

Test(library, frames_come_innermost_first_and_the_count_is_whole_past_the_capacity)
{
    static const char *const names[] = {"is_space", "skip", "count_words", "main"};
    for (size_t capacity = 0; capacity <= ARRAY_SIZE(names); capacity++) {
        symdex_frame frames[FRAME_CAPACITY] = {};
        size_t count;
        cr_assert_eq(
            symdex_lookup(app, deepest_address, 0, capacity ? frames : nullptr, capacity, &count),
            SYMDEX_OK);
        cr_assert_eq(count, ARRAY_SIZE(names));
        for (size_t i = 0; i < capacity; i++) {
            cr_assert_str_eq(frames[i].name, names[i]);
            cr_assert_eq(!(frames[i].flags & SYMDEX_FRAME_INLINED), i + 1 == count);
        }
        cr_assert_null(frames[capacity].name);
    }
}

Test(library, an_unknown_address_has_no_frames)
{
    static const uint64_t addresses[] = {0, 1, 0x7fffffff, UINT64_MAX - 1, UINT64_MAX};
    for (size_t i = 0; i < 2 * ARRAY_SIZE(addresses); i++) {
        symdex_frame frame;
        size_t count = 1;
        cr_assert_eq(symdex_lookup(app, addresses[i / 2], i % 2 ? SYMDEX_RETURN_ADDRESS : 0, &frame,
                                   1, &count),
                     SYMDEX_OK);
        cr_assert_eq(count, 0);
    }
}

Test(library, unknown_flags_and_missing_arguments_are_errors)
{
    symdex_frame frame;
    symdex_symbol symbol;
    symdex_section section;
    size_t count;
    const symdex_info *info = symdex_get_info(app);
    const symdex_status statuses[] = {
        symdex_lookup(app, deepest_address, 0x8000, &frame, 1, &count),
        symdex_lookup(app, deepest_address, SYMDEX_DWARF_NAMES | SYMDEX_SHORT_NAMES, &frame, 1,
                      &count),
        symdex_lookup(app, deepest_address, 0, nullptr, 1, &count),
        symdex_lookup(app, deepest_address, 0, &frame, 1, nullptr),
        symdex_lookup_data(app, deepest_address, SYMDEX_NEAREST_PREV, &symbol, 1, &count),
        symdex_lookup_data(app, deepest_address, 0, &symbol, 1, nullptr),
        symdex_find_symbol(app, nullptr, &symbol, 1, &count),
        symdex_find_symbol(app, "main", &symbol, 1, nullptr),
        symdex_walk(app, 0, 1, SYMDEX_NEAREST_PREV, find_deepest_address, nullptr),
        symdex_get_symbol(app, info->symbol_count, &symbol),
        symdex_get_symbol(app, 0, nullptr),
        symdex_get_section(app, 0, nullptr),
        symdex_verify(nullptr, nullptr),
        symdex_get_overlay(nullptr, 0, &(symdex_overlay){}),
        symdex_get_overlay(app, info->overlay_count, &(symdex_overlay){}),
        symdex_get_source_digest(nullptr, "", (uint8_t[SYMDEX_SOURCE_DIGEST_SIZE]){}),
        symdex_get_source_digest(app, nullptr, (uint8_t[SYMDEX_SOURCE_DIGEST_SIZE]){}),
        symdex_get_source_digest(app, "a copy", (uint8_t[SYMDEX_SOURCE_DIGEST_SIZE]){}),
        symdex_get_section(app, info->section_count, &section),
        symdex_open_memory(info->data, info->size, nullptr, nullptr, nullptr),
    };
    for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
        cr_assert_eq(statuses[i], SYMDEX_BAD_ARGUMENT, "call %zu", i);
    cr_assert_null(symdex_get_info(nullptr));
    cr_assert_eq(symdex_get_call_address(nullptr, 2), UINT64_MAX);
}

static symdex_status open_with_options(const void *options, symdex_error *error)
{
    const symdex_info *info = symdex_get_info(app);
    symdex *index;
    symdex_status status = symdex_open_memory(info->data, info->size, options, error, &index);
    symdex_close(index);
    return status;
}

Test(library, options_of_an_older_or_a_newer_header_work_unless_they_ask_for_the_unknown)
{
    struct {
        symdex_options known;
        uint64_t added;
    } options = {{.size = sizeof options}, 0};
    symdex_error error;
    cr_assert_eq(open_with_options(&options, &error), SYMDEX_OK);
    options.added = 1;
    cr_assert_eq(open_with_options(&options, &error), SYMDEX_BAD_ARGUMENT);
    cr_assert_not_null(strstr(error.message, "newer library"));
    options.known = (symdex_options){.size = sizeof options.known, .flags = 0x80};
    cr_assert_eq(open_with_options(&options, &error), SYMDEX_BAD_ARGUMENT);
    options.known.size = sizeof options.known.size;
    cr_assert_eq(open_with_options(&options, &error), SYMDEX_OK);
    options.known.size = 0;
    cr_assert_eq(open_with_options(&options, nullptr), SYMDEX_BAD_ARGUMENT);
}

Test(library, an_index_opens_at_any_alignment)
{
    const symdex_info *info = symdex_get_info(app);
    uint8_t *memory = memory_allocate(info->size + 8);
    for (size_t offset = 0; offset < 8; offset++) {
        symdex *index;
        symdex_frame frame;
        size_t count;
        memcpy(memory + offset, info->data, info->size);
        cr_assert_eq(symdex_open_memory(memory + offset, info->size, nullptr, nullptr, &index),
                     SYMDEX_OK);
        cr_assert_eq(symdex_lookup(index, deepest_address, 0, &frame, 1, &count), SYMDEX_OK);
        cr_assert_str_eq(frame.name, "is_space");
        symdex_close(index);
    }
    free(memory);
}

static int compare_with_lookups(void *context, const symdex_range *range)
{
    uint64_t *next = context;
    for (; *next < range->end; ++*next) {
        symdex_frame frames[FRAME_CAPACITY];
        size_t count;
        cr_assert_eq(symdex_lookup(app, *next, 0, frames, FRAME_CAPACITY, &count), SYMDEX_OK);
        cr_assert_eq(count, *next < range->start ? 0 : range->count);
        cr_assert_arr_eq(frames, range->frames, count * sizeof *frames);
    }
    return 0;
}

Test(library, a_walk_from_anywhere_gives_what_lookups_give)
{
    for (uint64_t start = deepest_address - 40; start <= deepest_address; start++) {
        uint64_t next = start == deepest_address ? 0 : start;
        cr_assert_eq(symdex_walk(app, next,
                                 start == deepest_address ? UINT64_MAX : deepest_address + 1, 0,
                                 compare_with_lookups, &next),
                     SYMDEX_OK);
        cr_assert_gt(next, deepest_address);
    }
}

Test(library, every_symbol_is_found_by_its_name)
{
    for (size_t i = 0; i < symdex_get_info(app)->symbol_count; i++) {
        symdex_symbol symbol;
        symdex_symbol found;
        size_t count;
        cr_assert_eq(symdex_get_symbol(app, i, &symbol), SYMDEX_OK);
        cr_assert_eq(symdex_find_symbol(app, symbol.name, &found, 1, &count), SYMDEX_OK);
        cr_assert(count == 1 && found.address == symbol.address, "%s", symbol.name);
    }
    size_t count;
    cr_assert_eq(symdex_find_symbol(app, "is_space", nullptr, 0, &count), SYMDEX_OK);
    cr_assert_eq(count, 0);
}
