/* compare_partial BINARY INDEX SEED COUNT: asks a partial converter for COUNT random code
 * addresses, alone and in groups, and compares each result with INDEX's. Prints how many it gave
 * and refused. */
#include "convert/partial.h"
#include "query/symdex.h"
#include "tests/support/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES_MAX = 256, GROUP_SIZE_MAX = 8 };

static bool frames_are_equal(const symdex_frame *a, const symdex_frame *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->file, b->file) == 0 && a->line == b->line &&
           a->column == b->column && a->discriminator == b->discriminator && a->flags == b->flags &&
           a->start_address == b->start_address && a->start_line == b->start_line &&
           strcmp(a->start_file, b->start_file) == 0;
}

static bool has_same_frames(const symdex *partial, const symdex *full, uint64_t address,
                            unsigned flags)
{
    static symdex_frame actual[FRAMES_MAX], expected[FRAMES_MAX];
    size_t actual_count, count;
    bool is_same =
        symdex_lookup(partial, address, flags, actual, FRAMES_MAX, &actual_count) == SYMDEX_OK &&
        symdex_lookup(full, address, flags, expected, FRAMES_MAX, &count) == SYMDEX_OK &&
        actual_count == count;
    for (size_t i = 0; is_same && i < count && i < FRAMES_MAX; i++)
        is_same = frames_are_equal(&actual[i], &expected[i]);
    return is_same;
}

static bool has_same_symbol(const symdex *partial, const symdex *full, uint64_t address)
{
    symdex_symbol actual, expected;
    size_t actual_count, count;
    return symdex_lookup_data(partial, address, 0, &actual, 1, &actual_count) == SYMDEX_OK &&
           symdex_lookup_data(full, address, 0, &expected, 1, &count) == SYMDEX_OK &&
           !actual_count == !count &&
           (!count || (actual.address == expected.address && !strcmp(actual.name, expected.name)));
}

static bool has_same_results(const symdex *partial, const symdex *full, uint64_t address)
{
    static const unsigned flag_sets[] = {0, SYMDEX_DWARF_NAMES, SYMDEX_NEAREST_EITHER,
                                         SYMDEX_RELATIVE_PATHS};
    for (size_t i = 0; i < sizeof flag_sets / sizeof *flag_sets; i++) {
        if (!has_same_frames(partial, full, address, flag_sets[i])) {
            printf("frames differ at %#" PRIx64 " with flags %#x\n", address, flag_sets[i]);
            return false;
        }
    }
    if (has_same_symbol(partial, full, address))
        return true;
    printf("symbols differ at %#" PRIx64 "\n", address);
    return false;
}

/* In or just after a random function, which includes the padding between functions. */
static uint64_t choose_address(const symdex *index, unsigned *seed)
{
    symdex_symbol symbol = {};
    while (!(symbol.flags & SYMDEX_SYMBOL_CODE))
        symdex_get_symbol(index, random_below(seed, symdex_get_info(index)->symbol_count), &symbol);
    return symbol.address + random_below(seed, symbol.extent + 4);
}

int main(int argc, char **argv)
{
    struct error error = {};
    struct object_file binary;
    symdex *full;
    if (argc != 5 || !object_file_open(argv[1], nullptr, &error, &binary) ||
        symdex_open(argv[2], nullptr, nullptr, &full) != SYMDEX_OK)
        return 2;
    unsigned seed = (unsigned)strtoul(argv[3], nullptr, 10);
    size_t total = strtoull(argv[4], nullptr, 10), given = 0, refused = 0, different = 0;
    const struct convert_options options = {.allow_incomplete = true};
    struct partial_converter *converter = partial_converter_create(&binary, &options, 0);
    while (given + refused < total) {
        uint64_t addresses[GROUP_SIZE_MAX];
        size_t count = random_below(&seed, 8) ? 1 : GROUP_SIZE_MAX, size = 0;
        for (size_t i = 0; i < count; i++)
            addresses[i] = choose_address(full, &seed);
        void *bytes = converter
                          ? partial_converter_convert(converter, addresses, count, INFINITY, &size)
                          : nullptr;
        symdex *partial = nullptr;
        if (bytes && symdex_open_memory(bytes, size, nullptr, nullptr, &partial) != SYMDEX_OK)
            different++;
        for (size_t i = 0; partial && i < count; i++)
            different += !has_same_results(partial, full, addresses[i]);
        *(bytes ? &given : &refused) += count;
        symdex_close(partial);
        free(bytes);
    }
    printf("%zu given, %zu refused, %zu different\n", given, refused, different);
    partial_converter_destroy(converter);
    symdex_close(full);
    object_file_close(&binary);
    return different > 0;
}
