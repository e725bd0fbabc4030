/* The cores that a thread may use, and a loop that runs on several of them. */
#ifndef SYMDEX_FORMAT_SUPPORT_PARALLEL_H
#define SYMDEX_FORMAT_SUPPORT_PARALLEL_H

#include <sched.h>
#include <stddef.h>

enum { CORES_MAX = 8192 };

struct cores {
    cpu_set_t mask[CORES_MAX / CPU_SETSIZE];
};

/* Reads the calling thread's affinity mask, and returns its count. That is 1 if it is unknown. */
unsigned cores_read(struct cores *cores);

/* Calls `task` with each index under `count`, in order, on up to `jobs` threads. The caller is one
 * of them, and the others join its scope. If some thread cannot start, the others do its share. */
void parallel_for(unsigned jobs, size_t count, void (*task)(void *context, size_t index),
                  void *context);

#endif
