#include "format/object/identity.h"
#include "format/object/object_format.h"
#include "tests/support/fixture.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SOURCE "$TESTDATA/consumer/app.c"

static struct object_file open_binary(const char *path, const char *arch)
{
    struct error error = {};
    struct object_file binary;
    cr_assert(object_file_open(path, arch, &error, &binary), "%s", error.message);
    return binary;
}

static void build_universal(void)
{
    fixture_run("for arch in arm64 x86_64; do clang-22 --target=$arch-apple-macos12 -gdwarf-5 -O2 "
                "-c " SOURCE " -o $arch.o && ld64.lld-22 -arch $arch -platform_version macos 12 12 "
                "-e _main $arch.o -o $arch; done && llvm-lipo-22 -create arm64 x86_64 -output fat");
}

Test(object_file, reads_each_class_and_byte_order)
{
    static const struct {
        const char *target, *arch;
        bool is_64, big_endian;
    } cases[] = {{"i386", "i386", false, false},
                 {"powerpc", "ppc", false, true},
                 {"aarch64", "arm64", true, false},
                 {"s390x", "s390x", true, true}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        fixture_run("clang-22 --target=%s-linux-gnu -g -O2 -nostdlib -static -fuse-ld=lld "
                    "-Wl,-e,main,--build-id=0x0123456789 " SOURCE " -o app",
                    cases[i].target);
        struct object_file binary = open_binary("app", "ignored");
        char hex[ID_TEXT_SIZE];
        cr_expect_str_eq(binary.arch, cases[i].arch);
        cr_expect(binary.is_64 == cases[i].is_64 && binary.big_endian == cases[i].big_endian);
        cr_expect_str_eq(identity_format_hex(&binary.id, hex), "0123456789");
        const struct object_section *text = object_file_find_section(&binary, ".text");
        cr_expect_lt(fixture_find_symbol("app", "work") - text->address, text->size);
        cr_expect(binary.type == BINARY_FIXED && binary.segment_count && !binary.debug_only);
        object_file_close(&binary);
    }
}

Test(object_file, finds_the_build_id_without_section_headers)
{
    fixture_run("gcc -Wl,--build-id=0xabcd " SOURCE
                " -o app && llvm-objcopy-22 --strip-sections app");
    struct object_file binary = open_binary("app", nullptr);
    char hex[ID_TEXT_SIZE];
    cr_expect_eq(binary.section_count, 1);
    cr_expect_str_eq(identity_format_hex(&binary.id, hex), "abcd");
    object_file_close(&binary);
}

Test(object_file, ignores_placeholder_and_overlong_ids)
{
    static const struct {
        int digits, last;
        uint8_t size;
    } cases[] = {
        {40, 0, 0}, {2 * BINARY_ID_MAX, 1, BINARY_ID_MAX}, {(2 * BINARY_ID_MAX) + 2, 1, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        fixture_run("gcc -Wl,--build-id=0x%0*d " SOURCE " -o app", cases[i].digits, cases[i].last);
        struct object_file binary = open_binary("app", nullptr);
        cr_expect_eq(binary.id.size, cases[i].size);
        object_file_close(&binary);
    }
}

Test(object_file, reads_more_sections_than_the_header_can_count)
{
    fixture_run("seq 66000 | sed 's/.*/.section .text.&,\"ax\"\\nnop/' | as -o many.o");
    struct object_file binary = open_binary("many.o", nullptr);
    cr_expect_gt(binary.section_count, 66000);
    cr_expect_eq(object_file_find_section(&binary, ".text.1")->address, 0);
    cr_expect_gt(object_file_find_section(&binary, ".text.66000")->address, 66000);
    object_file_close(&binary);
}

static const struct object_section *get_section(const struct object_file *binary, const char *name)
{
    for (size_t i = 0; i < binary->section_count; i++)
        if (strcmp(binary->sections[i].name, name) == 0)
            return &binary->sections[i];
    cr_assert_fail("%s has no %s", binary->path, name);
    return nullptr;
}

Test(object_file, a_module_and_its_debug_file_get_the_same_disjoint_addresses)
{
    fixture_run(
        "(cat " SOURCE "; echo '__thread int a = 1, b; const int c = 2;') | gcc -g -O2 -c "
        "-xc - -o whole && objcopy --only-keep-debug whole debug && strip -g whole -o module");
    struct object_file module = open_binary("module", nullptr),
                       debug = open_binary("debug", nullptr);
    cr_expect(debug.debug_only && !module.debug_only);
    cr_expect_eq(get_section(&module, ".text")->address, 0);
    cr_expect_not(get_section(&debug, ".tbss")->loaded);
    for (size_t i = 0; i < module.section_count; i++) {
        const struct object_section *a = &module.sections[i];
        if (!a->loaded || a->size == 0)
            continue;
        cr_expect_eq(get_section(&debug, a->name)->address, a->address, "%s", a->name);
        for (const struct object_section *b = module.sections; b < a; b++)
            cr_expect(!b->loaded || b->address + b->size <= a->address ||
                      a->address + a->size <= b->address);
    }
    object_file_close(&module);
    object_file_close(&debug);
}

Test(object_file, prefers_units_to_the_type_units_of_a_group)
{
    fixture_run(
        "echo 'struct s { int i; } v;' | g++ -g -fdebug-types-section -c -xc++ - -o types.o");
    struct object_file binary = open_binary("types.o", nullptr);
    cr_expect(object_file_find_section(&binary, ".debug_info")->grouped);
    cr_expect_not(object_file_find_dwarf(&binary, "info")->grouped);
    object_file_close(&binary);
}

Test(object_file, matches_truncated_mach_o_section_names)
{
    build_universal();
    fixture_run("mkdir -p fat.dSYM/Contents/Resources/DWARF && dsymutil-22 --flat arm64 x86_64 && "
                "llvm-lipo-22 -create *.dwarf -output fat.dSYM/Contents/Resources/DWARF/fat");
    struct object_file binary = open_binary("fat.dSYM", "aarch64"),
                       thin = open_binary("arm64", nullptr);
    cr_expect(binary.universal && binary.debug_only && !thin.universal);
    cr_expect(identity_matches(&binary.id, &thin.id));
    cr_expect_str_eq(object_file_find_dwarf(&binary, "str_offsets")->name, "__debug_str_offs");
    cr_expect_str_eq(object_file_find_dwarf(&binary, "str")->name, "__debug_str");
    cr_expect_str_eq(object_file_find_dwarf(&binary, "line")->name, "__debug_line");
    object_file_close(&binary);
    object_file_close(&thin);
}

Test(object_file, reads_the_go_build_id)
{
    fixture_run("echo 'package main; func main() {}' > main.go && export GOCACHE=$PWD/cache && "
                "go build -o elf main.go && go tool buildid elf | tr -d '\\n' > id && "
                "go build -ldflags=-buildid=redacted -o redacted main.go");
    struct object_file binary = open_binary("elf", nullptr),
                       redacted = open_binary("redacted", nullptr);
    cr_assert_eq(binary.id.kind, ID_GO);
    fixture_run("test \"$(cat id)\" = '%.*s'", binary.id.size, binary.id.bytes);
    cr_expect_eq(redacted.id.kind, 0);
    object_file_close(&binary);
    object_file_close(&redacted);
}

/* The converter relies on every stored section being within the file. Returns whether it opened. */
static bool check_section_bounds(const char *path)
{
    struct error error = {};
    struct object_file binary;
    if (!object_file_open(path, "x86_64", &error, &binary)) {
        cr_assert(strstr(error.message, path), "%s", error.message);
        return false;
    }
    bool inside = true;
    for (size_t i = 0; i < binary.section_count; i++) {
        const struct object_section *section = &binary.sections[i];
        inside &=
            !section->stored || section->size == 0 ||
            (section->offset <= binary.size && section->size <= binary.size - section->offset);
    }
    cr_assert(inside);
    struct identity id;
    cr_assert(identity_compute(&binary, &error, &id) || error_is_set(&error));
    object_file_close(&binary);
    return true;
}

Test(object_file, corruption_and_truncation_give_an_error_or_sections_in_bounds)
{
    build_universal();
    fixture_run("gcc -g -c " SOURCE " -o elf");
    static const char *const paths[] = {"elf", "x86_64.o", "fat"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        int fd = open(paths[i], O_RDWR);
        cr_assert_geq(fd, 0);
        off_t size = lseek(fd, 0, SEEK_END);
        size_t rejected_count = 0;
        for (off_t at = 0; at < size && at < 5000; at++) {
            uint8_t byte;
            bool changed = pread(fd, &byte, 1, at) == 1 && pwrite(fd, "\xf7", 1, at) == 1;
            rejected_count += !check_section_bounds(paths[i]);
            cr_assert(changed && pwrite(fd, &byte, 1, at) == 1);
        }
        for (off_t new_size = size; new_size >= 0 && ftruncate(fd, new_size) == 0;
             new_size -= 1 + (new_size / 100))
            check_section_bounds(paths[i]);
        cr_expect_gt(rejected_count, 10);
        close(fd);
    }
}

struct label_counter {
    const struct object_file *binary;
    const char *names;
    size_t count;
};

/* Counts the labels `label_N`, and checks that each is N bytes into its section. */
static bool count_label(void *context, const struct symbol_entry *entry)
{
    struct label_counter *counter = context;
    const char *name = counter->binary->format->trim_symbol_name(
        counter->binary, entry, counter->names + entry->name_offset);
    if (name && strncmp(name, "label_", 6) == 0) {
        cr_assert_eq(entry->address - entry->section->address, strtoull(name + 6, nullptr, 10));
        counter->count++;
    }
    return false;
}

Test(object_file, visits_the_symbols_of_a_slice_across_windows)
{
    enum { PADDING_SIZE = 123, LABEL_COUNT = (2 * SYMBOL_WINDOW_COUNT) + 1 };
    fixture_run("seq 0 %d | sed 's/.*/label_&: nop/' > labels.s && "
                "for target in i386-linux x86_64-linux x86_64-apple-macos12; do "
                "clang-22 --target=$target -c labels.s -o $target; done && "
                "llvm-lipo-22 -create x86_64-apple-macos12 -output universal",
                LABEL_COUNT - 1);
    static const char *const paths[] = {"i386-linux", "x86_64-linux", "x86_64-apple-macos12",
                                        "universal"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        fixture_run("{ head -c %d /dev/zero; cat %s; } > padded", PADDING_SIZE, paths[i]);
        struct error error = {};
        struct stat status;
        struct object_file binary;
        int fd = file_open("padded", &error, &status);
        cr_assert(object_file_adopt_slice(fd, PADDING_SIZE, (uint64_t)status.st_size - PADDING_SIZE,
                                          paths[i], nullptr, &error, &binary),
                  "%s", error.message);
        struct symbol_table table = {};
        cr_assert(binary.format->find_symbol_table(&binary, SYMBOL_TABLE_STATIC, &error, &table));
        char *names = object_file_load(&binary, table.names.offset, table.names.size, &error);
        struct label_counter counter = {.binary = &binary, .names = names};
        cr_assert(names && binary.format->visit_symbols(&table, count_label, &counter, &error));
        cr_expect_eq(counter.count, LABEL_COUNT, "%s", paths[i]);
        free(names);
        object_file_close(&binary);
    }
}
