/*
 * Linked with --wrap, which also reaches the archives and works under the sanitizers. With
 * FAIL_ALLOCATION=N the Nth allocation of a process fails, and the file `allocation-failed`
 * appears.
 */
#include "tests/faults/wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* A build for coverage writes its counts after this, and does not handle a failed allocation. */
[[gnu::destructor]] static void disable_fault_injection(void)
{
    unsetenv("FAIL_ALLOCATION");
}

static bool should_fail_allocation(void)
{
    static atomic_long count;
    const char *failing_index = getenv("FAIL_ALLOCATION");
    if (!failing_index || ++count != strtol(failing_index, nullptr, 10))
        return false;
    close(creat("allocation-failed", 0600));
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-*,misc-use-internal-linkage): the linker picks the names
#define WRAP_ALLOCATOR(name, parameters, arguments)                                                \
    WRAP(void *, name, parameters)                                                                 \
    {                                                                                              \
        return should_fail_allocation() ? nullptr : __real_##name arguments;                       \
    }

WRAP_ALLOCATOR(malloc, (size_t size), (size))
WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(realloc, (void *old, size_t size), (old, size))
WRAP_ALLOCATOR(strdup, (const char *text), (text))
// NOLINTEND(bugprone-*,misc-use-internal-linkage)
