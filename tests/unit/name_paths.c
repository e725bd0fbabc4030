#include "convert/support/name_paths.h"
#include "format/index/layout.h"
#include "format/support/hints.h"
#include "format/support/text.h"

#include <criterion/criterion.h>

static void assert_rewritten(unsigned detail, const char *name, const char *expected)
{
    struct prefix_map map;
    cr_assert(prefix_map_parse("/build=/src", &map));
    struct convert_options options = {.detail = detail, .prefix_maps = &map, .prefix_map_count = 1};
    struct error error = {};
    struct string_view string = {name, (uint32_t)strlen(name)};
    void *buffer = names_rewrite_paths(&string, 1, &options, &error);
    cr_assert_str_eq(string.text, expected);
    cr_assert_eq(string.size, strlen(expected));
    free(buffer);
}

Test(name_paths, other_names_are_unchanged)
{
    static const char *const names[] = {
        "",           "operator/",          "net/http.(*Server).Serve",  "(anonymous namespace)::f",
        "(lambda at", "(lambda at /build/", "(lambda at /build/a.cc:1)", ".text.main",
    };
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        assert_rewritten(DETAIL_FULL, names[i], names[i]);
        assert_rewritten(DETAIL_FUNCTIONS, names[i], names[i]);
    }
}

Test(name_paths, a_section_name_loses_or_maps_its_path)
{
    assert_rewritten(DETAIL_FULL, ".noinit.\"/build/a.c\".0", ".noinit.\"/src/a.c\".0");
    assert_rewritten(DETAIL_FUNCTIONS, ".noinit.\"/build/a.c\".0", ".noinit.\"\".0");
    assert_rewritten(DETAIL_FUNCTIONS, "/build/a.c", "");
}

Test(name_paths, every_location_in_a_random_name_is_rewritten)
{
    static const char *const kinds[] = {"lambda", "unnamed struct", "anonymous union", "unnamed"};
    static const char *const files[] = {"a.cc", "x (86)/a.cc", "a:1/b>.cc", "a at b.cc", "a:1:2.h"};
    unsigned seed = 1;
    for (int round = 0; round < 200; round++) {
        char *name = string_copy("f<"), *mapped = string_copy("f<"), *removed = string_copy("f<");
        for (int count = 1 + (round % 4); count > 0; count--) {
            const char *kind = kinds[(size_t)rand_r(&seed) % ARRAY_SIZE(kinds)];
            const char *file = files[(size_t)rand_r(&seed) % ARRAY_SIZE(files)];
            STRING_APPEND(&name, "(", kind, " at /build/", file, ":12:3), ");
            STRING_APPEND(&mapped, "(", kind, " at /src/", file, ":12:3), ");
            STRING_APPEND(&removed, "(", kind, "), ");
        }
        assert_rewritten(DETAIL_LINES, name, mapped);
        assert_rewritten(DETAIL_FUNCTIONS, name, removed);
        free(name);
        free(mapped);
        free(removed);
    }
}
