/* The library's placements, against what the real loader does with real libraries. */
#include "format/support/text.h"
#include "tests/support/fixture.h"
#include "tools/symbolizer/maps.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <link.h>

#define LIBRARY "gcc -g -O2 -fPIC -shared "

/* Each mapping alone gives the loader's bias, or is ambiguous. Returns how many are. */
static size_t check_loaded_mappings(const char *compiler)
{
    symdex *index = fixture_open(compiler, "logs/library.c");
    void *library = dlopen("./app", RTLD_NOW);
    cr_assert_not_null(library, "%s", dlerror());
    struct link_map *loaded;
    cr_assert_eq(dlinfo(library, RTLD_DI_LINKMAP, &loaded), 0);
    Dl_info symbol_info;
    cr_assert(dladdr(dlsym(library, "enter"), &symbol_info));
    symdex_placement placement;
    cr_assert_eq(symdex_place_base(index, (uintptr_t)symbol_info.dli_fbase, &placement), SYMDEX_OK);
    cr_expect_eq(placement.bias, loaded->l_addr, "%s", compiler);

    struct maps maps;
    cr_assert(maps_read("/proc/self/maps", &(struct error){}, &maps));
    size_t code_count = 0;
    size_t ambiguous_count = 0;
    VECTOR_FOR_EACH (region, &maps.regions) {
        if (!region->path || strcmp(path_get_name(region->path), "app") != 0 ||
            !region->mapping.permissions)
            continue;
        symdex_status status = symdex_place_mapping(index, &region->mapping, &placement);
        ambiguous_count += status == SYMDEX_AMBIGUOUS;
        code_count += status == SYMDEX_OK && (region->mapping.permissions & SYMDEX_EXECUTE);
        cr_expect(status == SYMDEX_AMBIGUOUS ||
                      (status == SYMDEX_OK && placement.bias == loaded->l_addr),
                  "%s", compiler);
    }
    cr_expect_eq(code_count, 1, "%s", compiler);
    maps_deinit(&maps);
    dlclose(library);
    symdex_close(index);
    return ambiguous_count;
}

Test(mapping, every_mapping_gives_the_loaders_bias_or_is_ambiguous)
{
    check_loaded_mappings(LIBRARY "-fuse-ld=bfd");
    check_loaded_mappings(LIBRARY "-fuse-ld=gold");
    check_loaded_mappings(LIBRARY "-Wl,-z,max-page-size=0x10000,-Ttext-segment=0x30000");
    cr_expect_gt(check_loaded_mappings(LIBRARY "-fuse-ld=lld"), 0);
}

Test(mapping, a_placement_ends_where_the_binary_does)
{
    symdex *index = fixture_open(LIBRARY, "logs/library.c");
    symdex_placement placement;
    uint64_t address;
    cr_assert_eq(symdex_place_base(index, 0x7000, &placement), SYMDEX_OK);
    cr_expect_eq(symdex_link_address(index, &placement, 0x6fff, &address), SYMDEX_NOT_FOUND);
    cr_expect_eq(symdex_link_address(index, &placement, placement.limit, &address),
                 SYMDEX_NOT_FOUND);
    cr_assert_eq(symdex_link_address(index, &placement, placement.limit - 1, &address), SYMDEX_OK);
    /* The last variable, rounded up to a word, ends the binary. */
    uint64_t end = MAX(fixture_find_symbol("app", "steps") + sizeof(int),
                       fixture_find_symbol("app", "buffer") + (1 << 20));
    cr_expect_eq(address, (end - 1) | 7);

    cr_assert_eq(symdex_place_base(index, UINT64_MAX - 0xfff, &placement), SYMDEX_OK);
    cr_expect_eq(symdex_link_address(index, &placement, 0x10, &address), SYMDEX_NOT_FOUND);
    symdex_close(index);
}

Test(mapping, a_fixed_executable_takes_its_own_base_or_zero)
{
    symdex *index = fixture_open("gcc -g -O2 -no-pie -nostdlib -e enter", "logs/library.c");
    symdex_placement zero;
    symdex_placement own;
    cr_assert_eq(symdex_place_base(index, 0, &zero), SYMDEX_OK);
    cr_assert_eq(symdex_place_base(index, 0x400000, &own), SYMDEX_OK);
    cr_expect(zero.bias == 0 && own.bias == 0 && zero.start == 0x400000 && zero.limit == own.limit);
    symdex_close(index);
}

Test(mapping, the_tag_of_an_aarch64_address_is_ignored)
{
    symdex *index = fixture_open(
        "clang-22 -target aarch64-linux-gnu -g -O2 -fPIC -shared -nostdlib -fuse-ld=lld",
        "logs/library.c");
    symdex_placement placement;
    uint64_t address;
    cr_assert_eq(symdex_place_base(index, 0x7f00000000, &placement), SYMDEX_OK);
    cr_assert_eq(symdex_link_address(index, &placement, 0xb400007f00000010, &address), SYMDEX_OK);
    cr_expect_eq(address, 0x10);
    symdex_close(index);
}

Test(mapping, wrong_arguments_are_refused)
{
    symdex *index = fixture_open(LIBRARY, "logs/library.c");
    symdex_placement placement;
    symdex_mapping empty = {.start = 0x1000, .limit = 0x1000};
    symdex_mapping invalid_permissions = {.start = 0x1000, .limit = 0x2000, .permissions = 8};
    cr_expect_eq(symdex_place_mapping(index, &empty, &placement), SYMDEX_BAD_ARGUMENT);
    cr_expect_eq(symdex_place_mapping(index, &invalid_permissions, &placement),
                 SYMDEX_BAD_ARGUMENT);
    cr_expect_eq(symdex_place_base(nullptr, 0, &placement), SYMDEX_BAD_ARGUMENT);
    cr_expect_eq(symdex_offset_address(index, 0, nullptr), SYMDEX_BAD_ARGUMENT);
    cr_expect_eq(symdex_place_kernel(index, 0x1000, &placement), SYMDEX_NOT_FOUND);
    symdex_close(index);
}
