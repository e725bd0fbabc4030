/* The converter's containers and algorithms, against the plain way of doing the same. */
#include "format/support/intern_table.h"
#include "format/support/interval_map.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>

Test(support, pairs_sort_by_key_and_equal_keys_keep_their_order)
{
    static struct pair pairs[5000];
    for (unsigned round = 0; round < 130; round++) {
        unsigned seed = round;
        size_t count = random_bits(&seed, 12);
        uint64_t sum = 0;
        for (uint32_t i = 0; i < count; i++) {
            pairs[i] = (struct pair){random_bits(&seed, round % 65) << round % 7, i};
            sum += pairs[i].key * (i + 1);
        }
        sort_pairs(pairs, count);
        for (size_t i = 0; i < count; i++) {
            sum -= pairs[i].key * (pairs[i].value + 1);
            cr_assert(!i || pairs[i - 1].key < pairs[i].key ||
                      (pairs[i - 1].key == pairs[i].key && pairs[i - 1].value < pairs[i].value));
        }
        cr_assert_eq(sum, 0);
    }
}

Test(support, strings_sort_as_strcmp_has_them_and_a_set_knows_which_are_equal)
{
    enum { COUNT = 3000, SIZE = 40 };
    static char buffers[COUNT][SIZE];
    static struct string_view strings[COUNT];
    static uint32_t numbers[COUNT];
    struct intern_table set = {};
    unsigned seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        size_t size = random_below(&seed, SIZE);
        for (size_t at = 0; at < size; at++)
            buffers[i][at] = random_below(&seed, 20) ? 'a' : '\xc3';
        strings[i] = (struct string_view){buffers[i], (uint32_t)size};
        numbers[i] = intern_table_add_string(&set, buffers[i], size);
        cr_assert_str_eq(intern_table_get_string(&set, numbers[i]).text, buffers[i]);
    }
    struct pair *order = sort_strings(strings, COUNT);
    for (size_t i = 1; i < COUNT; i++) {
        int comparison = strcmp(buffers[order[i - 1].value], buffers[order[i].value]);
        cr_assert_leq(comparison, 0);
        cr_assert_eq(comparison == 0, numbers[order[i - 1].value] == numbers[order[i].value]);
    }
    free(order);
    intern_table_free(&set);
}

Test(support, each_address_maps_to_its_interval_of_highest_priority)
{
    enum { SPACE = 200 };
    for (unsigned round = 0; round < 500; round++) {
        unsigned seed = round;
        ranked_interval_vector candidates = {};
        uint32_t expected[SPACE] = {};
        for (uint32_t value = 1, count = (uint32_t)random_below(&seed, 70); value <= count;
             value++) {
            uint64_t start = random_below(&seed, SPACE);
            uint64_t size = random_bits(&seed, 7);
            struct ranked_interval candidate = {start, MIN(start + size, SPACE),
                                                random_below(&seed, 9) * 100 + value, value};
            for (uint64_t at = candidate.start; at < candidate.end; at++)
                if (!expected[at] ||
                    candidates.items[expected[at] - 1].priority < candidate.priority)
                    expected[at] = value;
            VECTOR_PUSH(&candidates, candidate);
        }
        interval_map intervals = {};
        flatten_and_free_intervals(&candidates, &intervals);
        for (uint64_t at = 0; at < SPACE; at++) {
            const struct interval *interval = interval_map_find(&intervals, at);
            cr_assert_eq(interval ? interval->value : 0, expected[at], "round %u", round);
        }
        VECTOR_FREE(&intervals);
    }
}
