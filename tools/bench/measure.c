/*
 * Usage: measure RUNS SECONDS INPUT PREPARE COMMAND...
 *
 * Runs a command at least RUNS times and for at least SECONDS, with the file INPUT as its standard
 * input and its output discarded. Unless it is empty, the shell command PREPARE runs before each
 * run, untimed. Prints the medians of: seconds, peak resident bytes, bytes written to files.
 */
#include "format/support/vector.h"
#include "tools/bench/clock.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNS_MAX = 2000, BLOCK_SIZE = 512 };

static struct rusage run_command(char *const *command, const char *input)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int failure = posix_spawnp(&child, command[0], &files, nullptr, command, environ);
    if (failure)
        errx(1, "cannot run %s on %s: %s", command[0], input, strerror(failure));
    posix_spawn_file_actions_destroy(&files);
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status != 0)
        errx(1, "%s failed", command[0]);
    return usage;
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double get_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

int main(int argc, char **argv)
{
    if (argc < 6)
        errx(2, "usage: measure RUNS SECONDS INPUT PREPARE COMMAND...");
    size_t min_run_count = strtoul(argv[1], nullptr, 10), count = 0;
    double deadline = get_monotonic_seconds() + strtod(argv[2], nullptr);
    char *prepare[] = {(char[]){"sh"}, (char[]){"-c"}, argv[4], nullptr};
    static double seconds[RUNS_MAX], peak[RUNS_MAX], written[RUNS_MAX];
    do {
        if (*argv[4])
            run_command(prepare, "/dev/null");
        double start = get_monotonic_seconds();
        struct rusage usage = run_command(argv + 5, argv[3]);
        seconds[count] = get_monotonic_seconds() - start;
        peak[count] = (double)usage.ru_maxrss * 1024;
        written[count++] = (double)(usage.ru_oublock * BLOCK_SIZE);
    } while (count < RUNS_MAX && (count < min_run_count || get_monotonic_seconds() < deadline));
    printf("%.9f %.0f %.0f\n", get_median(seconds, count), get_median(peak, count),
           get_median(written, count));
    return 0;
}
