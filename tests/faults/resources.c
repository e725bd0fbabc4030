#include "tests/faults/resources.h"

#include "format/support/scope.h"
#include "tests/faults/wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

struct resource_monitor resource_monitor;

static bool should_fail_request(enum resource_kind kind)
{
    resource_monitor.request_counts[kind]++;
    long number = ++resource_monitor.request_count;
    if (number < resource_monitor.first_failure || number > resource_monitor.last_failure)
        return false;
    errno = kind >= RESOURCE_DESCRIPTOR ? EMFILE : ENOMEM;
    return true;
}

static void *count_block(void *block)
{
    resource_monitor.heap_block_count += block != nullptr;
    return block;
}

// NOLINTBEGIN(bugprone-*,misc-use-internal-linkage): the linker picks the names
WRAP(void *, malloc, (size_t size))
{
    return should_fail_request(RESOURCE_HEAP) ? nullptr : count_block(__real_malloc(size));
}

WRAP(void *, calloc, (size_t count, size_t size))
{
    return should_fail_request(RESOURCE_HEAP) ? nullptr : count_block(__real_calloc(count, size));
}

WRAP(void *, realloc, (void *old, size_t size))
{
    if (should_fail_request(RESOURCE_HEAP))
        return nullptr;
    return old ? __real_realloc(old, size) : count_block(__real_realloc(old, size));
}

WRAP(char *, strdup, (const char *text))
{
    return should_fail_request(RESOURCE_HEAP) ? nullptr : count_block(__real_strdup(text));
}

WRAP(void, free, (void *block))
{
    resource_monitor.heap_block_count -= block != nullptr;
    __real_free(block);
}

WRAP(void *, mmap64, (void *address, size_t size, int protection, int flags, int fd, off_t offset))
{
    if (should_fail_request(RESOURCE_MAPPING))
        return MAP_FAILED;
    resource_monitor.mapped_size += (long)size;
    return __real_mmap64(address, size, protection, flags, fd, offset);
}

WRAP(void *, mremap, (void *address, size_t old_size, size_t size, int flags, ...))
{
    if (should_fail_request(RESOURCE_REMAPPING))
        return MAP_FAILED;
    resource_monitor.mapped_size += (long)size - (long)old_size;
    return __real_mremap(address, old_size, size, flags);
}

WRAP(int, munmap, (void *address, size_t size))
{
    resource_monitor.mapped_size -= (long)size;
    return __real_munmap(address, size);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *context))
{
    return should_fail_request(RESOURCE_THREAD)
               ? EAGAIN
               : __real_pthread_create(thread, attributes, run, context);
}

/* No test here depends on the mode of a new file. */
WRAP(int, open64, (const char *path, int flags, ...))
{
    bool is_temporary = (flags & (O_TMPFILE | O_EXCL)) == (O_TMPFILE | O_EXCL);
    return should_fail_request(is_temporary ? RESOURCE_TEMPORARY_FILE : RESOURCE_DESCRIPTOR)
               ? -1
               : __real_open64(path, flags, 0600);
}

WRAP(int, openat64, (int directory, const char *path, int flags, ...))
{
    return should_fail_request(RESOURCE_DESCRIPTOR) ? -1
                                                    : __real_openat64(directory, path, flags, 0600);
}

WRAP(int, memfd_create, (const char *name, unsigned flags))
{
    return should_fail_request(RESOURCE_DESCRIPTOR) ? -1 : __real_memfd_create(name, flags);
}

WRAP(int, mkostemp64, (char *path, int flags))
{
    return should_fail_request(RESOURCE_TEMPORARY_FILE) ? -1 : __real_mkostemp64(path, flags);
}

/* An input that exceeds the lowest ceiling has too many allocations to fail each one. */
WRAP(void *, memory_allocate, (size_t size))
{
    const struct scope *scope = scope_get_current();
    while (resource_monitor.forces_spilling && scope && scope->reclaim &&
           scope->reclaim(scope->reclaim_context)) {
    }
    return __real_memory_allocate(size);
}
// NOLINTEND(bugprone-*,misc-use-internal-linkage)
