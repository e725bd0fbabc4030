#include "format/support/pages.h"

#include <linux/mman.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void *pages_allocate(size_t size)
{
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? nullptr : pages;
}

void *pages_allocate_aligned(size_t size)
{
    if (size < HUGE_PAGE_SIZE || size > SIZE_MAX / 2)
        return pages_allocate(size);
    /* The kernel aligns a mapping to a huge page only if its size is a multiple of one. */
    size_t page_size = (size_t)getpagesize();
    size_t used_size = (size + page_size - 1) / page_size * page_size;
    size_t mapped_size = (size + HUGE_PAGE_SIZE - 1) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
    char *pages = pages_allocate(mapped_size);
    if (!pages)
        return nullptr;
    if (used_size < mapped_size)
        munmap(pages + used_size, mapped_size - used_size);
    return pages;
}

void *pages_allocate_huge(size_t size)
{
    void *pages = pages_allocate_aligned(size);
    if (pages && size >= HUGE_PAGE_SIZE)
        madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void pages_make_huge(void *pages, size_t size)
{
    madvise(pages, size, MADV_HUGEPAGE);
    /* That advice covers only the huge pages in which nothing has been touched. */
    for (size_t offset = 0; size - offset >= HUGE_PAGE_SIZE; offset += HUGE_PAGE_SIZE)
        madvise((char *)pages + offset, HUGE_PAGE_SIZE, MADV_COLLAPSE);
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}
