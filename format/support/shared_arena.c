#include "format/support/shared_arena.h"

#include "format/support/pages.h"

#include <stdint.h>
#include <stdlib.h>

enum { MALLOC_SIZE_MAX = HUGE_PAGE_SIZE / 4 };

/* The allocated bytes follow it. */
struct arena_region {
    struct arena_region *next;
    atomic_size_t used_size; /* of a huge page, with this header */
};

static void push_region(_Atomic(struct arena_region *) *list, struct arena_region *region)
{
    region->next = atomic_load(list);
    while (!atomic_compare_exchange_weak(list, &region->next, region))
        continue;
}

static void *allocate_from_malloc(struct shared_arena *arena, size_t size)
{
    struct arena_region *region = size <= SIZE_MAX / 2 ? malloc(sizeof *region + size) : nullptr;
    if (!region)
        return nullptr;
    atomic_fetch_add(&arena->malloc_size, size);
    push_region(&arena->allocations, region);
    return region + 1;
}

void *shared_arena_allocate(struct shared_arena *arena, size_t size)
{
    if (size > MALLOC_SIZE_MAX || atomic_load(&arena->malloc_size) < MALLOC_SIZE_MAX)
        return allocate_from_malloc(arena, size);
    size = (size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    struct arena_region *region = atomic_load(&arena->huge_pages);
    size_t offset = region ? atomic_load(&region->used_size) : HUGE_PAGE_SIZE;
    while (size <= HUGE_PAGE_SIZE - offset && region)
        if (atomic_compare_exchange_weak(&region->used_size, &offset, offset + size))
            return (char *)region + offset;
    region = pages_allocate_huge(HUGE_PAGE_SIZE);
    if (!region)
        return nullptr;
    atomic_init(&region->used_size, sizeof *region + size);
    push_region(&arena->huge_pages, region);
    return region + 1;
}

void shared_arena_deinit(struct shared_arena *arena)
{
    for (struct arena_region *region = atomic_load(&arena->allocations), *next; region;
         region = next) {
        next = region->next;
        free(region);
    }
    for (struct arena_region *region = atomic_load(&arena->huge_pages), *next; region;
         region = next) {
        next = region->next;
        pages_free(region, HUGE_PAGE_SIZE);
    }
}
