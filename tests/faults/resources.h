/* Counts the requests for memory, threads and file descriptors, and makes a range of them fail. */
#ifndef SYMDEX_TESTS_FAULTS_RESOURCES_H
#define SYMDEX_TESTS_FAULTS_RESOURCES_H

#include <stdatomic.h>

enum resource_kind {
    RESOURCE_HEAP,
    RESOURCE_MAPPING,
    RESOURCE_REMAPPING,
    RESOURCE_THREAD,
    RESOURCE_DESCRIPTOR,
    RESOURCE_TEMPORARY_FILE,
    RESOURCE_KIND_COUNT
};

struct resource_monitor {
    long first_failure, last_failure; /* requests are numbered from 1 */
    bool forces_spilling;             /* each allocation in a scope first spills all that can be */
    atomic_long request_count;
    atomic_long request_counts[RESOURCE_KIND_COUNT];
    atomic_long heap_block_count, mapped_size; /* allocated minus freed */
};

extern struct resource_monitor resource_monitor;

#endif
