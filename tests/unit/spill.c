/* Scopes, spill buffers and the external sort, under a limit that their data does not fit. */
#include "format/support/sorter.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>

enum { MEMORY_LIMIT = 2 << 20, RECORD_COUNT = 200'000, RUN_SIZE = 512 << 10 };

struct outcome {
    bool is_finished, has_spilled, is_correct;
    struct error error;
};

static struct outcome run_limited(void (*task)(void *is_correct), const char *directory)
{
    struct outcome outcome = {};
    struct scope scope = {.error = &outcome.error, .subject = "test", .memory_limit = MEMORY_LIMIT};
    struct spill_pool pool;
    spill_pool_open(&pool, &scope, directory);
    outcome.is_finished = scope_run(&scope, task, &outcome.is_correct);
    outcome.has_spilled = pool.file_size > 0;
    spill_pool_close(&pool);
    memory_free_all(&scope);
    return outcome;
}

static void read_back_random_ranges(void *is_correct)
{
    enum { VALUE_COUNT = 2 << 20 };
    struct spill_buffer buffer = {};
    for (uint32_t value = 0; value < VALUE_COUNT; value++)
        spill_buffer_append(&buffer, &value, sizeof value);
    unsigned seed = 1;
    size_t wrong_count = 0;
    for (int round = 0; round < 2000; round++) {
        uint32_t values[1000];
        size_t first = random_below(&seed, VALUE_COUNT - ARRAY_SIZE(values));
        spill_buffer_read(&buffer, first * sizeof *values, sizeof values, values);
        for (size_t i = 0; i < ARRAY_SIZE(values); i++)
            wrong_count += values[i] != first + i;
    }
    *(bool *)is_correct = wrong_count == 0;
}

Test(spill, a_buffer_larger_than_the_limit_reads_back_whole)
{
    struct outcome outcome = run_limited(read_back_random_ranges, "/var/tmp");
    cr_assert(outcome.is_finished && outcome.has_spilled && outcome.is_correct);
}

Test(spill, a_missing_directory_aborts_the_scope_and_is_named)
{
    struct outcome outcome = run_limited(read_back_random_ranges, "/nonexistent");
    cr_assert(!outcome.is_finished && strstr(outcome.error.message, "/nonexistent"));
}

/* Multiplying by a number that is coprime to the count permutes the keys. */
static void sort_permutation(void *is_correct)
{
    struct sorter sorter = {};
    struct sorter_batch batch = {};
    for (uint64_t i = 0; i < RECORD_COUNT; i++) {
        const uint64_t key = i * 7919 % RECORD_COUNT, payload[] = {~key, key};
        sorter_batch_add_address(&batch, key, payload, sizeof payload);
        sorter_add_if_full(&sorter, &batch, RUN_SIZE / 2);
    }
    sorter_add_rest(&sorter, &batch);
    uint64_t count = 0, correct_count = 0;
    for (struct sorted_record record; sorter_read(&sorter, &record); count++)
        correct_count += sorted_record_get_address(&record) == count &&
                         memcmp(record.payload.at, (uint64_t[]){~count, count}, 16) == 0;
    *(bool *)is_correct = count == RECORD_COUNT && correct_count == count;
}

Test(spill, spilled_runs_merge_in_key_order)
{
    struct outcome outcome = run_limited(sort_permutation, "/var/tmp");
    cr_assert(outcome.is_finished, "%s", outcome.error.message);
    cr_assert(outcome.has_spilled && outcome.is_correct);
}

static void set_flag(void *flag)
{
    *(bool *)flag = true;
}

static void allocate_past_limit(void *has_unwound)
{
    ON_UNWIND(set_flag, has_unwound);
    memory_free(memory_allocate(MEMORY_LIMIT + 1));
}

Test(spill, memory_that_cannot_be_spilled_aborts_the_scope_through_its_guards)
{
    struct outcome outcome = run_limited(allocate_past_limit, "/var/tmp");
    cr_assert(!outcome.is_finished && outcome.is_correct && outcome.error.code == ERROR_LIMIT);
}
