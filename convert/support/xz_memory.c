#include "convert/support/xz_memory.h"

#include "format/support/memory.h"

static void *allocate_for_lzma(void *, size_t count, size_t size)
{
    return memory_allocate(count * size);
}

static void free_for_lzma(void *, void *memory)
{
    memory_free(memory);
}

const lzma_allocator xz_allocator = {.alloc = allocate_for_lzma, .free = free_for_lzma};
