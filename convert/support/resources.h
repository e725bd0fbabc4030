/* How many cores and how much memory this process may really use. In a container the machine's
 * figures say little: more threads than the quota only get throttled, and more memory is fatal. */
#ifndef SYMDEX_CONVERT_SUPPORT_RESOURCES_H
#define SYMDEX_CONVERT_SUPPORT_RESOURCES_H

#include <stddef.h>

/* The affinity mask, capped by the cgroup's CPU quota. */
unsigned convert_get_default_jobs(void);

/* 1 GiB, or three quarters of what the cgroup, `ulimit -v` or `ulimit -d` allows if that is less.
 */
size_t convert_get_default_max_memory(void);

#endif
