/* An address is in the ranges of a location exactly when one of its frames is at that location. */
#include "format/support/text.h"
#include "format/support/vector.h"
#include "query/search/path_suffix.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

enum { FUNCTION_COUNT = 60, HEADER_COUNT = 3, QUERY_COUNT = 150, DEPTH_MAX = 64 };

/* The frames of every address of the code, under each way of naming. */
static const unsigned name_flags[] = {0, SYMDEX_DWARF_NAMES, SYMDEX_SHORT_NAMES};
static struct address_frames {
    symdex_frame *frames[ARRAY_SIZE(name_flags)];
    size_t counts[ARRAY_SIZE(name_flags)];
    bool is_in_range;
} *code;
static uint64_t code_start, code_size, previous_end;

static void write_function(FILE *source, unsigned function, unsigned *seed)
{
    bool is_inlined = function < FUNCTION_COUNT / 2 && random_below(seed, 4);
    /* Headers with one name in several directories, and lines that functions share. */
    fprintf(source, "#line %" PRIu64 " \"d%" PRIu64 "/shared.h\"\n", 1 + random_below(seed, 100),
            random_below(seed, HEADER_COUNT));
    fprintf(source, "__attribute__((%s int f%u(int x)\n{\n",
            is_inlined ? "always_inline)) static inline" : "noinline))", function);
    for (uint64_t count = 1 + random_below(seed, 3); count > 0; count--) {
        uint64_t kind = function ? random_below(seed, 6) : 5;
        if (kind < 3)
            fprintf(source, "x += f%" PRIu64 "(x);\n",
                    random_below(seed, MIN(function, FUNCTION_COUNT / 2)));
        else if (kind == 3)
            fprintf(source, "if (x == %u) {\nstate = x;\n__builtin_abort();\n}\n", function);
        else if (kind == 4)
            fputs("#line 7 \"body.inc\"\nstate += x;\n", source);
        else
            fputs("\nx ^= state;\n", source);
    }
    fprintf(source, "return x + %u;\n}\n", function);
}

static symdex *build_program(const char *compiler, unsigned seed)
{
    fixture_run("true");
    FILE *source = fopen("app.c", "w");
    cr_assert_not_null(source);
    fputs("volatile int state;\nint main(void) { return 0; }\n", source);
    for (unsigned function = 0; function < FUNCTION_COUNT; function++)
        write_function(source, function, &seed);
    fclose(source);
    fixture_run("%s app.c -o app", compiler);
    fixture_convert("app", &(struct convert_options){.allow_incomplete = true}, "app.symdex");
    return fixture_open_index("app.symdex", 0);
}

static void load_code(const symdex *index)
{
    const symdex_segment *segment = symdex_get_info(index)->segments;
    while (!(segment->permissions & SYMDEX_EXECUTE))
        segment++;
    code_start = segment->address;
    code_size = segment->size;
    code = ALLOCATE_ZEROED(struct address_frames, code_size);
    for (uint64_t offset = 0; offset < code_size; offset++) {
        for (size_t naming = 0; naming < ARRAY_SIZE(name_flags); naming++) {
            symdex_frame frames[DEPTH_MAX];
            size_t *count = &code[offset].counts[naming];
            if (symdex_lookup(index, code_start + offset, name_flags[naming], frames, DEPTH_MAX,
                              count))
                cr_assert_fail("the lookup failed");
            code[offset].frames[naming] = memory_copy(frames, *count * sizeof *frames + 1);
        }
    }
}

static void free_code(void)
{
    for (uint64_t offset = 0; offset < code_size; offset++)
        for (size_t naming = 0; naming < ARRAY_SIZE(name_flags); naming++)
            memory_free(code[offset].frames[naming]);
    memory_free(code);
}

static int mark_range(void *, const symdex_range *range)
{
    const struct address_frames *first = &code[range->start - code_start];
    if (range->start < MAX(previous_end, code_start) || range->start >= range->end ||
        range->end > code_start + code_size || range->count != first->counts[0] ||
        memcmp(range->frames, first->frames[0], range->count * sizeof *range->frames) != 0)
        cr_assert_fail("invalid range 0x%" PRIx64 "-0x%" PRIx64, range->start, range->end);
    for (uint64_t address = range->start; address < range->end; address++)
        code[address - code_start].is_in_range = true;
    previous_end = range->end;
    return 0;
}

static void check_address(uint64_t offset, bool expected, const char *name, uint32_t line)
{
    if (code[offset].is_in_range != expected)
        cr_assert_fail("0x%" PRIx64 " should%s be in %s:%u", code_start + offset,
                       expected ? "" : " not", name, line);
    code[offset].is_in_range = false;
    previous_end = 0;
}

/* Returns whether the line has code. */
static bool check_line(const symdex *index, const char *file, uint32_t line)
{
    uint32_t next_line, expected_next_line = 0;
    symdex_status status = symdex_find_line(index, file, line, 0, mark_range, nullptr, &next_line);
    cr_assert(status == SYMDEX_OK || status == SYMDEX_NOT_FOUND);
    for (uint64_t offset = 0; offset < code_size; offset++) {
        bool expected = false;
        for (size_t depth = 0; depth < code[offset].counts[0]; depth++) {
            const symdex_frame *frame = &code[offset].frames[0][depth];
            if (frame->line < line || !strstr(frame->file, file))
                continue;
            expected |= frame->line == line;
            if (!expected_next_line || frame->line < expected_next_line)
                expected_next_line = frame->line;
        }
        check_address(offset, expected, file, line);
    }
    cr_assert_eq(next_line, expected_next_line, "after %s:%u", file, line);
    return next_line == line;
}

static void check_function(const symdex *index, const char *name)
{
    cr_assert_eq(symdex_find_function(index, &name, 1, 0, mark_range, nullptr), SYMDEX_OK);
    size_t size = strlen(name);
    for (uint64_t offset = 0; offset < code_size; offset++) {
        bool expected = false;
        for (size_t naming = 0; naming < ARRAY_SIZE(name_flags); naming++) {
            for (size_t depth = 0; depth < code[offset].counts[naming]; depth++) {
                const char *actual = code[offset].frames[naming][depth].name;
                expected |=
                    strncmp(actual, name, size) == 0 && (!actual[size] || actual[size] == '.');
            }
        }
        check_address(offset, expected, name, 0);
    }
}

static void check_program(const char *compiler, unsigned seed, bool has_lines)
{
    static const char *const files[] = {"shared.h", "d0/shared.h", "d1/shared.h", "body.inc"};
    symdex *index = build_program(compiler, seed);
    load_code(index);
    size_t match_count = 0;
    for (unsigned i = 0; i < QUERY_COUNT; i++) {
        const char *file = files[random_below(&seed, ARRAY_SIZE(files))];
        match_count += check_line(index, file, 1 + (uint32_t)random_below(&seed, 120));
        const struct address_frames *address = &code[random_below(&seed, code_size)];
        size_t naming = random_below(&seed, ARRAY_SIZE(name_flags));
        if (address->counts[naming] == 0)
            continue;
        const char *name =
            address->frames[naming][random_below(&seed, address->counts[naming])].name;
        if (*name)
            check_function(index, name);
    }
    cr_assert_eq(match_count > QUERY_COUNT / 10, has_lines);
    free_code();
    symdex_close(index);
}

Test(search, ranges_agree_with_lookups_for_gcc)
{
    check_program("gcc -g -O2", 1, true);
}

Test(search, ranges_agree_with_lookups_for_clang_cxx)
{
    check_program("clang++-22 -x c++ -g -O2", 2, true);
}

Test(search, ranges_agree_with_lookups_for_line_tables_alone)
{
    /* Without GCC's own debug sections, the assembler describes the lines and no function. */
    check_program("build() { gcc -g -O2 -S $1 && sed '/^\\.Letext0:/,$d' app.s >lines.s && "
                  "gcc lines.s -z noexecstack $2 $3; }; build",
                  3, true);
}

Test(search, ranges_agree_with_lookups_for_symbols_alone)
{
    check_program("gcc -O2", 4, false);
}

static int count_and_stop(void *context, const symdex_range *)
{
    return ++*(int *)context;
}

static int append_name(void *context, const char *name)
{
    STRING_APPEND((char **)context, name, " ");
    return strcmp(name, "f52") == 0;
}

Test(search, a_visitor_can_stop_and_bad_arguments_are_rejected)
{
    symdex *index = build_program("gcc -g -O0", 5);
    const char *names[] = {"f50", "f51", nullptr};
    int count = 0;
    cr_assert_eq(symdex_find_function(index, names, 2, 0, count_and_stop, &count), SYMDEX_OK);
    cr_assert_eq(count, 1);
    cr_assert_eq(symdex_find_function(index, names, 3, 0, count_and_stop, &count),
                 SYMDEX_BAD_ARGUMENT);
    cr_assert_eq(symdex_find_line(index, "app.c", 0, 0, count_and_stop, &count, nullptr),
                 SYMDEX_BAD_ARGUMENT);
    cr_assert_eq(
        symdex_find_line(index, "app.c", 2, SYMDEX_RETURN_ADDRESS, count_and_stop, &count, nullptr),
        SYMDEX_BAD_ARGUMENT);
    cr_assert_eq(symdex_find_line(index, "pp.c", 2, 0, count_and_stop, &count, nullptr),
                 SYMDEX_NOT_FOUND);
    cr_assert_eq(count, 1);
    char *listed = nullptr;
    cr_assert_eq(symdex_list_names(index, "f5", append_name, (void *)&listed), SYMDEX_OK);
    cr_assert_not_null(strstr(listed, "f50 f51 f52 "));
    cr_assert_null(strstr(listed, "f53"));
    memory_free(listed);
    symdex_close(index);
}

Test(search, paths_match_by_whole_components)
{
    cr_assert(path_has_suffix("/a/b/../c/./d.c", "a/c/d.c"));
    cr_assert(path_has_suffix("/a/c/d.c", "/a//c/d.c"));
    cr_assert(path_has_suffix("C:\\src\\d.c", "src/d.c"));
    cr_assert(path_has_suffix("d.c", "../d.c"));
    cr_assert_not(path_has_suffix("/a/b/../d.c", "b/d.c"));
    cr_assert_not(path_has_suffix("/a/c/d.c", "/c/d.c"));
    cr_assert_not(path_has_suffix("d.c", "c/d.c"));
    cr_assert_not(path_has_suffix("", ""));
}
