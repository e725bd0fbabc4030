/* SPEC.md is enough to write a reader: the one written from it agrees with the library. */
#include "tests/support/fixture.h"
#include "tests/support/reference_decoder.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct reference_readers {
    symdex *library;
    struct reference_index *reference;
    uint64_t address; /* for messages */
    unsigned flags;
    size_t inlined_count, approximate_count; /* show that a fixture covers its case */
};

/* Criterion reports each assertion that passes to another process, which is slow by the million. */
static void assert_equal_number(const struct reference_readers *readers, const char *field,
                                uint64_t library, uint64_t reference)
{
    if (library != reference)
        cr_assert_fail("0x%" PRIx64 ", flags 0x%x: %s is %" PRIu64 ", by SPEC.md %" PRIu64,
                       readers->address, readers->flags, field, library, reference);
}

static void assert_equal_text(const struct reference_readers *readers, const char *field,
                              const char *library, const char *reference)
{
    if (strcmp(library, reference) != 0)
        cr_assert_fail("0x%" PRIx64 ", flags 0x%x: %s is '%s', by SPEC.md '%s'", readers->address,
                       readers->flags, field, library, reference);
}

#define ASSERT_EQUAL_NUMBER(field)                                                                 \
    assert_equal_number(readers, #field, library->field, reference->field)
#define ASSERT_EQUAL_TEXT(field)                                                                   \
    assert_equal_text(readers, #field, library->field, reference->field)
#define ASSERT_SUCCEEDS(call) assert_equal_number(readers, #call, call, SYMDEX_OK)

static void compare_frame(const struct reference_readers *readers, const symdex_frame *library,
                          const symdex_frame *reference)
{
    ASSERT_EQUAL_TEXT(name);
    ASSERT_EQUAL_TEXT(file);
    ASSERT_EQUAL_NUMBER(line);
    ASSERT_EQUAL_NUMBER(column);
    ASSERT_EQUAL_NUMBER(discriminator);
    ASSERT_EQUAL_TEXT(start_file);
    ASSERT_EQUAL_NUMBER(start_line);
    assert_equal_number(readers, "flags",
                        library->flags & (SYMDEX_FRAME_HAS_START | SYMDEX_FRAME_APPROXIMATE),
                        reference->flags);
    if (reference->flags & SYMDEX_FRAME_HAS_START)
        ASSERT_EQUAL_NUMBER(start_address);
}

static void compare_symbol(const struct reference_readers *readers, const symdex_symbol *library,
                           const symdex_symbol *reference)
{
    ASSERT_EQUAL_TEXT(name);
    ASSERT_EQUAL_TEXT(file);
    ASSERT_EQUAL_NUMBER(address);
    ASSERT_EQUAL_NUMBER(size);
    ASSERT_EQUAL_NUMBER(extent);
    ASSERT_EQUAL_NUMBER(line);
    ASSERT_EQUAL_NUMBER(flags);
}

static void compare_address(struct reference_readers *readers, uint64_t address)
{
    static const unsigned flag_sets[] = {0,
                                         SYMDEX_SHORT_NAMES,
                                         SYMDEX_RELATIVE_PATHS,
                                         SYMDEX_NEAREST_PREV,
                                         SYMDEX_NEAREST_NEXT,
                                         SYMDEX_NEAREST_EITHER};
    static symdex_frame library[REFERENCE_FRAMES_MAX], reference[REFERENCE_FRAMES_MAX];
    size_t count;
    readers->address = address;
    for (size_t set = 0; set < sizeof flag_sets / sizeof *flag_sets; set++) {
        unsigned flags = readers->flags = flag_sets[set];
        ASSERT_SUCCEEDS(
            symdex_lookup(readers->library, address, flags, library, REFERENCE_FRAMES_MAX, &count));
        assert_equal_number(readers, "depth", count,
                            reference_lookup(readers->reference, address, flags, reference));
        for (size_t i = 0; i < count; i++)
            compare_frame(readers, &library[i], &reference[i]);
        readers->inlined_count += count > 1;
        readers->approximate_count += count && reference->flags & SYMDEX_FRAME_APPROXIMATE;
    }

    symdex_symbol found, expected;
    ASSERT_SUCCEEDS(symdex_lookup_data(readers->library, address, 0, &found, 1, &count));
    bool covered = reference_find_symbol(readers->reference, address, &expected);
    assert_equal_number(readers, "having a symbol", count > 0, covered);
    if (covered)
        compare_symbol(readers, &found, &expected);
}

static void compare_header(const struct reference_readers *readers, const symdex_info *library,
                           const symdex_info *reference)
{
    ASSERT_EQUAL_NUMBER(size);
    ASSERT_EQUAL_NUMBER(detail);
    ASSERT_EQUAL_NUMBER(missing);
    ASSERT_EQUAL_NUMBER(flags);
    ASSERT_EQUAL_NUMBER(id_kind);
    ASSERT_EQUAL_NUMBER(id_size);
    ASSERT_EQUAL_TEXT(arch);
    ASSERT_EQUAL_NUMBER(address_size);
    ASSERT_EQUAL_NUMBER(symbol_count);
    ASSERT_EQUAL_NUMBER(section_count);
    ASSERT_EQUAL_NUMBER(segment_count);
    cr_assert_eq(memcmp(library->id, reference->id, reference->id_size), 0);
    for (size_t i = 0; i < reference->segment_count; i++)
        cr_assert_eq(
            memcmp(&library->segments[i], &reference->segments[i], sizeof *reference->segments), 0);
}

/* Every address of a section, or in a large one every seventh, and a few on either side. */
static void compare_section(struct reference_readers *readers, const symdex_section *library,
                            const symdex_section *reference)
{
    ASSERT_EQUAL_TEXT(name);
    ASSERT_EQUAL_NUMBER(address);
    ASSERT_EQUAL_NUMBER(size);
    ASSERT_EQUAL_NUMBER(executable);
    uint64_t step = reference->size > 0x10000 ? 7 : 1;
    for (uint64_t offset = 0; offset < reference->size + 32; offset += step)
        compare_address(readers, reference->address - 16 + offset);
    compare_address(readers, reference->address | UINT64_C(0x5a) << 56);
}

static struct reference_readers compare_index(const char *path)
{
    struct reference_readers both = {.reference = reference_open(path)}, *readers = &both;
    ASSERT_SUCCEEDS(symdex_open(path, nullptr, nullptr, &both.library));
    const symdex_info *info = reference_get_info(both.reference);
    compare_header(readers, symdex_get_info(both.library), info);
    for (size_t i = 0; i < info->symbol_count; i++) {
        symdex_symbol library, reference = reference_get_symbol(both.reference, i);
        ASSERT_SUCCEEDS(symdex_get_symbol(both.library, i, &library));
        compare_symbol(readers, &library, &reference);
    }
    for (size_t i = 0; i < info->section_count; i++) {
        symdex_section library, reference = reference_get_section(both.reference, i);
        ASSERT_SUCCEEDS(symdex_get_section(both.library, i, &library));
        compare_section(readers, &library, &reference);
    }
    compare_address(readers, UINT64_MAX);
    symdex_close(both.library);
    reference_close(both.reference);
    return both;
}

/* Builds `app`, and compares the readers at each detail. Returns the counts at full detail. */
static struct reference_readers compare_build(const char *command)
{
    fixture_run("export IN=$TESTDATA/inputs; %s", command);
    struct reference_readers counts = {};
    for (int detail = SYMDEX_DETAIL_FUNCTIONS; detail >= SYMDEX_DETAIL_FULL; detail--) {
        struct convert_options options = {.detail = (unsigned)detail, .allow_incomplete = true};
        fixture_convert("app", &options, "app.symdex");
        counts = compare_index("app.symdex");
    }
    return counts;
}

#define BARE "clang-22 -g -O2 -nostdlib -fuse-ld=lld $IN/chain.c -o app "

Test(spec, agrees_on_the_golden_indexes)
{
    glob_t files;
    cr_assert_eq(glob(TESTDATA "/golden/*.symdex", 0, nullptr, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        cr_assert(compare_index(files.gl_pathv[i]).inlined_count, "%s", files.gl_pathv[i]);
    globfree(&files);
}

Test(spec, agrees_on_c_from_gcc)
{
    cr_assert(compare_build("gcc -g -O2 $IN/matrix/ring*.c -o app").inlined_count);
}

Test(spec, agrees_on_cxx_with_line_zero_and_discriminators)
{
    struct reference_readers counts =
        compare_build("clang++-22 -g -O2 -fdebug-info-for-profiling $IN/matrix/stack*.cc -o app");
    cr_assert(counts.inlined_count && counts.approximate_count);
}

Test(spec, agrees_on_variables_and_aliases)
{
    compare_build("cp $IN/variables.cc . && g++ -g -Wl,--build-id=none variables.cc -o app");
}

Test(spec, agrees_on_assembly)
{
    compare_build("gcc -g -c $IN/labels.S -o app");
}

Test(spec, agrees_on_an_index_of_symbols_alone)
{
    cr_assert_not(compare_build("gcc -O2 $IN/matrix/ring*.c -o app").inlined_count);
}

Test(spec, agrees_on_big_endian_code_at_address_zero)
{
    cr_assert(
        compare_build(BARE "--target=powerpc-linux-gnu -static -Wl,-e,main,-Ttext=0,--image-base=0")
            .inlined_count);
}

Test(spec, agrees_on_tagged_addresses_near_the_top)
{
    cr_assert(compare_build(
                  BARE
                  "--target=aarch64-linux-gnu -static -Wl,-e,main,--image-base=0xffff800000000000")
                  .inlined_count);
}

Test(spec, agrees_on_mach_o)
{
    cr_assert(compare_build(BARE "--target=arm64-apple-macos11").inlined_count);
}

/* Large enough for many groups of records and blocks of strings, and for long numbers. */
Test(spec, agrees_on_a_go_program)
{
    cr_assert(compare_build("go build -o app $IN/chain.go").inlined_count);
}
