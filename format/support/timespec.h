/* File timestamps. */
#ifndef SYMDEX_FORMAT_SUPPORT_TIMESPEC_H
#define SYMDEX_FORMAT_SUPPORT_TIMESPEC_H

#include <time.h>

static inline bool timespec_is_before(struct timespec left, struct timespec right)
{
    return left.tv_sec != right.tv_sec ? left.tv_sec < right.tv_sec : left.tv_nsec < right.tv_nsec;
}

#endif
