/* A lock-free allocator whose memory is freed all at once. It starts with malloc, and moves to huge
 * pages once it is large enough for page faults to be most of its cost. */
#ifndef SYMDEX_FORMAT_SUPPORT_SHARED_ARENA_H
#define SYMDEX_FORMAT_SUPPORT_SHARED_ARENA_H

#include <stdatomic.h>
#include <stddef.h>

/* Start from zeros. */
struct shared_arena {
    _Atomic(struct arena_region *) allocations; /* from malloc, one for each */
    _Atomic(struct arena_region *) huge_pages;  /* the newest first */
    atomic_size_t malloc_size;
};

/* Returns memory that is aligned for a pointer, or nullptr. */
void *shared_arena_allocate(struct shared_arena *arena, size_t size);

void shared_arena_deinit(struct shared_arena *arena);

#endif
