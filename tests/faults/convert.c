/*
 * Usage: convert INPUT EXPECTED_INDEX [-j THREADS] [-m MAX_MEMORY] [-n STRIDE] [-i] [-p] [-s]
 *
 * Converts INPUT to output/index once for each request for a resource, which fails in that call.
 * Each call must write EXPECTED_INDEX, or else report the failure and keep the earlier file, and
 * must leak nothing. Prints the requests of a call without failures, and the calls that failed.
 *
 *     -n   fail only every STRIDEth request
 *     -i   allow an incomplete index, which must not hide a failure
 *     -p   every later request of the call fails too
 *     -s   spill at every allocation
 */
#include "convert/symdex_convert.h"
#include "tests/faults/resources.h"

#include <dirent.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char OUTPUT_PATH[] = "output/index";
static const char OLD_CONTENT[] = "old";

struct fault_test {
    const char *input_path;
    symdex_convert_options options;
    char *expected_index;
    size_t expected_size;
    long stride;
    bool is_persistent, forces_spilling;
};

static char *read_file(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = fopen(path, "r");
    if (!file || fstat(fileno(file), &status) != 0)
        err(1, "cannot read %s", path);
    char *bytes = malloc((size_t)status.st_size + 1);
    *size = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    return bytes;
}

static bool is_output_equal(const char *expected, size_t expected_size)
{
    size_t size;
    char *bytes = read_file(OUTPUT_PATH, &size);
    bool is_equal = size == expected_size && memcmp(bytes, expected, size) == 0;
    free(bytes);
    return is_equal;
}

static void reset_output(void)
{
    unlink(OUTPUT_PATH);
    FILE *file = fopen(OUTPUT_PATH, "w");
    if (!file || fputs(OLD_CONTENT, file) < 0 || fclose(file) != 0)
        err(1, "cannot write %s", OUTPUT_PATH);
}

static long count_entries(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        err(1, "cannot list %s", path);
    long count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

/* `failure` is the number of the request that fails. Returns whether the call succeeded. */
static bool check_conversion(const struct fault_test *test, long failure)
{
    reset_output();
    long descriptor_count = count_entries("/proc/self/fd"), file_count = count_entries("output");
    resource_monitor =
        (struct resource_monitor){.first_failure = failure,
                                  .last_failure = test->is_persistent ? LONG_MAX : failure,
                                  .forces_spilling = test->forces_spilling};
    symdex_error error = {};
    symdex_status status =
        symdex_convert_file(test->input_path, OUTPUT_PATH, &test->options, &error);
    resource_monitor.last_failure = 0;

    long leaked_descriptor_count = count_entries("/proc/self/fd") - descriptor_count;
    long leaked_file_count = count_entries("output") - file_count;
    if (resource_monitor.heap_block_count || resource_monitor.mapped_size ||
        leaked_descriptor_count || leaked_file_count)
        errx(1, "request %ld: leaked %ld blocks, %ld mapped bytes, %ld descriptors, %ld files: %s",
             failure, (long)resource_monitor.heap_block_count, (long)resource_monitor.mapped_size,
             leaked_descriptor_count, leaked_file_count, error.message);
    if (status != SYMDEX_OK && status != SYMDEX_NO_MEMORY &&
        !(status == SYMDEX_IO_ERROR && strstr(error.message, "Too many open files")))
        errx(1, "request %ld: unexpected status %d: %s", failure, status, error.message);
    if (status == SYMDEX_OK ? !is_output_equal(test->expected_index, test->expected_size)
                            : !is_output_equal(OLD_CONTENT, strlen(OLD_CONTENT)))
        errx(1, "request %ld: wrong output after status %d: %s", failure, status, error.message);
    return status == SYMDEX_OK;
}

static struct fault_test parse_arguments(int argc, char **argv)
{
    struct fault_test test = {.options = {.size = sizeof test.options,
                                          .thread_count = 1,
                                          .temporary_directory = "output"},
                              .stride = 1};
    for (int key; (key = getopt(argc, argv, "j:m:n:ips")) != -1;) {
        if (key == 'j')
            test.options.thread_count = (unsigned)strtoul(optarg, nullptr, 0);
        else if (key == 'm')
            test.options.max_memory = strtoul(optarg, nullptr, 0);
        else if (key == 'n')
            test.stride = strtol(optarg, nullptr, 0);
        test.options.flags |= key == 'i' ? SYMDEX_CONVERT_ALLOW_INCOMPLETE : 0;
        test.is_persistent |= key == 'p';
        test.forces_spilling |= key == 's';
    }
    if (argc - optind != 2)
        errx(2, "expected INPUT and EXPECTED_INDEX");
    test.input_path = argv[optind];
    test.expected_index = read_file(argv[optind + 1], &test.expected_size);
    return test;
}

int main(int argc, char **argv)
{
    static const char *const names[RESOURCE_KIND_COUNT] = {
        "heap", "mapping", "remapping", "thread", "descriptor", "temporary_file"};
    struct fault_test test = parse_arguments(argc, argv);
    mkdir("output", S_IRWXU);
    if (!check_conversion(&test, LONG_MAX))
        errx(1, "the conversion failed without a fault");
    long request_count = resource_monitor.request_count, error_count = 0;
    for (int kind = 0; kind < RESOURCE_KIND_COUNT; kind++)
        printf("%s=%ld ", names[kind], (long)resource_monitor.request_counts[kind]);
    for (long failure = 1; failure <= request_count; failure += test.stride)
        error_count += !check_conversion(&test, failure);
    printf("error=%ld\n", error_count);
    free(test.expected_index);
    return 0;
}
