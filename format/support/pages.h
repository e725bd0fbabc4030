/* Zeroed memory straight from the kernel. Unlike malloc, this is async-signal-safe. */
#ifndef SYMDEX_FORMAT_SUPPORT_PAGES_H
#define SYMDEX_FORMAT_SUPPORT_PAGES_H

#include <stddef.h>

enum { HUGE_PAGE_SIZE = 2 << 20 };

/* Returns nullptr, with errno set, after a failure. A page takes memory only once it is used. */
void *pages_allocate(size_t size);

/* For memory that will be used densely: one fault for each HUGE_PAGE_SIZE, and fewer TLB misses. */
void *pages_allocate_huge(size_t size);

/* For memory that may turn out to be used densely. */
void *pages_allocate_aligned(size_t size);

/* Moves the result of pages_allocate_aligned to huge pages, where the kernel has them. Other
 * threads may use it meanwhile. */
void pages_make_huge(void *pages, size_t size);

/* `pages` may be nullptr. */
void pages_free(void *pages, size_t size);

#endif
