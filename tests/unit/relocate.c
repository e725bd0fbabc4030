#include "convert/section/relocate.h"
#include "format/support/memory.h"
#include "format/support/vector.h"
#include "tests/support/fixture.h"

#include <criterion/criterion.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

/* Gives the relocator copies of exactly the bytes that it may touch, so that ASan sees any more. */
static void relocate_in_steps(struct relocator *relocator, byte_vector *bytes, size_t step)
{
    struct error error = {};
    for (size_t at = 0, due; at < bytes->count; at += due) {
        size_t size = MIN(bytes->count - at, step + RELOCATION_SIZE_MAX);
        due = at + size == bytes->count ? size : step;
        uint8_t *window = memory_copy(bytes->items + at, size);
        cr_assert(relocator_apply(relocator, at, window, due, size, &error), "%s", error.message);
        memcpy(bytes->items + at, window, size);
        free(window);
    }
}

static byte_vector load_relocated_section(const char *name, size_t step)
{
    struct error error = {};
    struct object_file binary;
    cr_assert(object_file_open("app.o", nullptr, &error, &binary), "%s", error.message);
    const struct object_section *section = object_file_find_dwarf(&binary, name);
    byte_vector bytes = {object_file_load(&binary, section->offset, section->size, &error),
                         section->size, section->size};
    struct relocator *relocator = relocator_create(&binary, section, &error);
    cr_assert_not_null(relocator, "%s", error.message);
    relocate_in_steps(relocator, &bytes, step);
    relocator_destroy(relocator);
    object_file_close(&binary);
    return bytes;
}

static void assert_relocates_to(const char *name, size_t step, const void *expected, size_t size)
{
    byte_vector bytes = load_relocated_section(name, step);
    cr_assert_eq(bytes.count, size);
    cr_assert_arr_eq(bytes.items, expected, size, "%s, in steps of %zu", name, step);
    VECTOR_FREE(&bytes);
}

/* Copies of one unit, so that the relocations fill the reader's window several times. */
static void build_object(const char *target)
{
    fixture_run("clang-22 --target=%s -g -O2 -c \"$TESTDATA/inputs/matrix/ring.c\" && "
                "ld.lld-22 -r -z muldefs $(yes ring.o | head -n 50) -o app.o",
                target);
}

/* Moves the later half of the entries ahead of the earlier, keeping those of one field together. */
static void rotate_relocations(const char *name)
{
    struct error error = {};
    struct object_file binary;
    cr_assert(object_file_open("app.o", nullptr, &error, &binary), "%s", error.message);
    const struct object_section *section = object_file_find_section(&binary, name);
    Elf64_Rela *entries = object_file_load(&binary, section->offset, section->size, &error);
    size_t half = section->size / sizeof *entries / 2;
    while (entries[half].r_offset == entries[half - 1].r_offset)
        half++;
    size_t early = half * sizeof *entries;
    size_t late = section->size - early;
    int fd = open("app.o", O_WRONLY | O_CLOEXEC);
    cr_assert_eq(pwrite(fd, entries + half, late, (off_t)section->offset), (ssize_t)late);
    cr_assert_eq(pwrite(fd, entries, early, (off_t)(section->offset + late)), (ssize_t)early);
    close(fd);
    free(entries);
    object_file_close(&binary);
}

Test(relocate, riscv_fields_are_computed_at_their_own_width)
{
    fixture_run("clang-22 --target=riscv64 -c \"$TESTDATA/inputs/arithmetic.S\" -o app.o");
    static const char expected[] = "\x2d"
                                   "\x2d\x01"
                                   "\x2d\x01\0\0"
                                   "\x2d\x01\0\0\0\0\0\0"
                                   "\x6c" /* the two bits above the field stay */
                                   "\x2c"
                                   "\x2c\x01"
                                   "\x2c\x01\0\0"
                                   "\xac\x82\0"                        /* the padding stays */
                                   "\xfa\x04\0\0"                      /* 1300 - 26 */
                                   "\xff\xff\xff\xff\xff\xff\xff\xff"; /* a tombstone */
    assert_relocates_to("info", 1, expected, sizeof expected - 1);
}

Test(relocate, the_result_does_not_depend_on_where_windows_end)
{
    static const char *const targets[] = {"riscv64", "i386", "mips64el"};
    static const char *const names[] = {"info", "line", "addr", "str_offsets"};
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        build_object(targets[i]);
        for (size_t j = 0; j < sizeof names / sizeof *names; j++) {
            byte_vector whole = load_relocated_section(names[j], UINT32_MAX);
            for (size_t step = 1; step < 5000; step = 3 * step + 1)
                assert_relocates_to(names[j], step, whole.items, whole.count);
            VECTOR_FREE(&whole);
        }
    }
}

Test(relocate, entries_out_of_order_give_the_same_bytes)
{
    build_object("riscv64");
    byte_vector in_order = load_relocated_section("line", 64);
    rotate_relocations(".rela.debug_line");
    assert_relocates_to("line", 64, in_order.items, in_order.count);
    VECTOR_FREE(&in_order);
}
