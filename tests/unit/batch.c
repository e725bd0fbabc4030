/* symdex_lookup_batch gives the results of symdex_lookup, and a used handle those of a fresh one.
 */
#include "format/index/image.h"
#include "format/support/memory.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>

enum { FRAME_CAPACITY = 64, INLINE_DEPTH = 40, ALL_FLAGS = 0x3f, SORTED_COUNT = 2500 };

static struct {
    uint8_t *bytes;
    size_t size;
    uint64_t code_start, code_size;
} fixture;

/* Clang writes rows of line 0, and `main` has more frames than a batch starts with. */
static void build_fixture(void)
{
    fixture_run(
        "{ echo 'volatile int v; static int leaf(int x) { return v += x * v; }';"
        "  echo 'static int d0(int x) { return leaf(x); }';"
        "  for i in $(seq %d); do echo \"__attribute__((always_inline)) static int d$i(int x)"
        " { return d$((i - 1))(x) + v; }\"; done;"
        "  for i in $(seq 400); do"
        "    echo \"static int mid$i(int x) { return x & $i ? leaf(x) : leaf(v) + $i; }\";"
        "    echo \"int f$i(int x) { return mid$i(x) ^ leaf($i); }\";"
        "  done; echo 'int main(int c, char **a) { return d%d(c); }'; } >many.c &&"
        "clang-22 -g -O1 many.c -o app",
        INLINE_DEPTH, INLINE_DEPTH);
    fixture_convert("app", nullptr, "app.symdex");
    symdex *index = fixture_open_index("app.symdex", 0);
    fixture.size = symdex_get_info(index)->size;
    fixture.bytes = memory_copy(symdex_get_info(index)->data, fixture.size);
    symdex_close(index);
    fixture.code_start = fixture_find_symbol("app", "_init") - 64;
    fixture.code_size = fixture_find_symbol("app", "_fini") + 64 - fixture.code_start;
}

static void free_fixture(void)
{
    free(fixture.bytes);
}

TestSuite(batch, .init = build_fixture, .fini = free_fixture);

static symdex *open_fixture(void)
{
    symdex *index;
    symdex_open_memory(fixture.bytes, fixture.size, nullptr, nullptr, &index);
    return index;
}

/* Mostly code, with repeats, neighbours, and both ends of the address space. */
static uint64_t *create_addresses(unsigned seed, size_t count)
{
    uint64_t *addresses = ALLOCATE_ZEROED(uint64_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t kind = random_below(&seed, 32);
        if (kind == 0)
            addresses[i] = (uint64_t)random_below(&seed, 4) - 2;
        else if (kind < 8 && i > 0)
            addresses[i] = addresses[i - 1] + random_below(&seed, 5) - 2;
        else
            addresses[i] = fixture.code_start + random_below(&seed, (unsigned)fixture.code_size);
    }
    return addresses;
}

static bool are_frames_equal(const symdex_frame *left, const symdex_frame *right)
{
    const size_t offset = offsetof(symdex_frame, start_address);
    return strcmp(left->name, right->name) == 0 && strcmp(left->file, right->file) == 0 &&
           strcmp(left->start_file, right->start_file) == 0 &&
           memcmp((const char *)left + offset, (const char *)right + offset,
                  sizeof *left - offset) == 0;
}

struct comparison {
    const symdex *reference;
    const uint64_t *addresses;
    unsigned flags;
    uint8_t *visit_counts;
    size_t mismatch_count, failure_count, max_depth;
};

static int compare_with_lookup(void *context, size_t address_index, const symdex_frame *frames,
                               size_t frame_count)
{
    struct comparison *comparison = context;
    symdex_frame expected[FRAME_CAPACITY];
    size_t expected_count;
    bool is_equal =
        symdex_lookup(comparison->reference, comparison->addresses[address_index],
                      comparison->flags, expected, FRAME_CAPACITY, &expected_count) == SYMDEX_OK &&
        expected_count == frame_count;
    for (size_t i = 0; is_equal && i < frame_count; i++)
        is_equal = are_frames_equal(&frames[i], &expected[i]);
    comparison->mismatch_count += !is_equal;
    comparison->visit_counts[address_index]++;
    comparison->max_depth =
        frame_count > comparison->max_depth ? frame_count : comparison->max_depth;
    return 0;
}

/* Compares a batch on `index` with single lookups on a new handle. */
static struct comparison check_batch(const symdex *index, unsigned seed, size_t count,
                                     unsigned flags)
{
    symdex *reference = open_fixture();
    uint64_t *addresses = create_addresses(seed, count);
    struct comparison comparison = {.reference = reference,
                                    .addresses = addresses,
                                    .flags = flags,
                                    .visit_counts = ALLOCATE_ZEROED(uint8_t, count + 1)};
    symdex_status status =
        symdex_lookup_batch(index, addresses, count, flags, compare_with_lookup, &comparison);
    for (size_t i = 0; i < count; i++) {
        symdex_frame frames[FRAME_CAPACITY];
        size_t depth;
        if (comparison.visit_counts[i] == 1)
            continue;
        comparison.failure_count++;
        comparison.mismatch_count += comparison.visit_counts[i] > 1 ||
                                     symdex_lookup(reference, addresses[i], flags, frames,
                                                   FRAME_CAPACITY, &depth) != SYMDEX_DAMAGED;
    }
    cr_assert_eq(comparison.mismatch_count, 0, "seed %u, %zu addresses, flags 0x%x", seed, count,
                 flags);
    cr_assert_eq(status, comparison.failure_count ? SYMDEX_DAMAGED : SYMDEX_OK);
    free(comparison.visit_counts);
    free(addresses);
    symdex_close(reference);
    return comparison;
}

static bool are_flags_valid(unsigned flags)
{
    return !(flags & SYMDEX_DWARF_NAMES && flags & SYMDEX_SHORT_NAMES);
}

/* `index` keeps what lookups with other flags cached, and the reference starts with nothing. */
Test(batch, equals_single_lookups_under_every_flag)
{
    static const size_t counts[] = {0, 1, 30, 300, SORTED_COUNT};
    symdex *index = open_fixture();
    size_t max_depth = 0;
    for (unsigned flags = 0; flags <= ALL_FLAGS; flags++) {
        for (size_t i = 0; are_flags_valid(flags) && i < ARRAY_SIZE(counts); i++) {
            struct comparison comparison = check_batch(index, flags, counts[i], flags);
            cr_assert_eq(comparison.failure_count, 0);
            max_depth = comparison.max_depth > max_depth ? comparison.max_depth : max_depth;
        }
    }
    cr_assert_gt(max_depth, INLINE_DEPTH);
    symdex_close(index);
}

Test(batch, visits_each_address_of_several_windows_once)
{
    symdex *index = open_fixture();
    cr_assert_eq(check_batch(index, 1, 270000, 0).failure_count, 0);
    symdex_close(index);
}

Test(batch, skips_exactly_the_addresses_that_a_damaged_chunk_fails)
{
    size_t partial_count = 0;
    for (unsigned chunk = 0; chunk < fixture.size / CHUNK_SIZE; chunk++) {
        fixture.bytes[(size_t)chunk * CHUNK_SIZE + 1000] ^= 1;
        symdex *index = open_fixture();
        for (unsigned flags = 0; index && flags <= ALL_FLAGS; flags++) {
            size_t count = flags % 5 ? 100 : SORTED_COUNT;
            size_t failure_count =
                are_flags_valid(flags) ? check_batch(index, chunk, count, flags).failure_count : 0;
            partial_count += failure_count > 0 && failure_count < count;
        }
        symdex_close(index);
        fixture.bytes[(size_t)chunk * CHUNK_SIZE + 1000] ^= 1;
    }
    cr_assert_gt(partial_count, 0);
}

static int stop_at_third_visit(void *context, size_t, const symdex_frame *, size_t)
{
    return ++*(size_t *)context == 3;
}

Test(batch, stops_when_asked_and_rejects_bad_arguments)
{
    symdex *index = open_fixture();
    uint64_t *addresses = create_addresses(1, SORTED_COUNT);
    size_t visit_count = 0;
    symdex_batch_visitor *visit = stop_at_third_visit;
    cr_assert_eq(symdex_lookup_batch(index, addresses, SORTED_COUNT, 0, visit, &visit_count),
                 SYMDEX_OK);
    cr_assert_eq(symdex_lookup_batch(index, nullptr, 0, 0, visit, &visit_count), SYMDEX_OK);
    cr_assert_eq(symdex_lookup_batch(index, nullptr, 1, 0, visit, &visit_count),
                 SYMDEX_BAD_ARGUMENT);
    cr_assert_eq(symdex_lookup_batch(nullptr, addresses, 1, 0, visit, &visit_count),
                 SYMDEX_BAD_ARGUMENT);
    cr_assert_eq(symdex_lookup_batch(index, addresses, 1, 0, nullptr, nullptr),
                 SYMDEX_BAD_ARGUMENT);
    cr_assert_eq(symdex_lookup_batch(index, addresses, 1, ALL_FLAGS, visit, &visit_count),
                 SYMDEX_BAD_ARGUMENT);
    cr_assert_eq(visit_count, 3);
    free(addresses);
    symdex_close(index);
}
