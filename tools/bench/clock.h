#ifndef SYMDEX_TOOLS_BENCH_CLOCK_H
#define SYMDEX_TOOLS_BENCH_CLOCK_H

#include <time.h>

/* In seconds. */
static inline double get_monotonic_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#endif
