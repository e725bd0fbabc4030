/*
 * A mock of the monotonic clock, for LD_PRELOAD, so that no test waits for a timeout.
 *
 * The time in seconds is the size of the file `clock` in the current directory, or 0 without that
 * file. Each read of the clock adds MOCK_CLOCK_STEP seconds. A poll() with a timeout expires at
 * once.
 */
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
[[gnu::visibility("default")]] int clock_gettime(clockid_t clock, struct timespec *now)
{
    static atomic_long read_count;
    if (clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, now);
    struct stat status;
    *now = (struct timespec){.tv_sec = stat("clock", &status) == 0 ? status.st_size : 0};
    const char *step = getenv("MOCK_CLOCK_STEP");
    if (step)
        now->tv_sec += strtol(step, nullptr, 10) * read_count++;
    return 0;
}

[[gnu::visibility("default")]] int poll(struct pollfd *descriptors, nfds_t count, int timeout)
{
    return ppoll(descriptors, count, timeout < 0 ? nullptr : &(struct timespec){}, nullptr);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
