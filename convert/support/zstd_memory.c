#define ZSTD_STATIC_LINKING_ONLY
#include "convert/support/zstd_memory.h"

#include "format/support/memory.h"

static void *allocate_for_zstd(void *, size_t size)
{
    return memory_allocate(size);
}

static void free_for_zstd(void *, void *memory)
{
    memory_free(memory);
}

static const ZSTD_customMem SCOPE_ALLOCATOR = {allocate_for_zstd, free_for_zstd, nullptr};

ZSTD_CCtx *create_zstd_compressor(void)
{
    return ZSTD_createCCtx_advanced(SCOPE_ALLOCATOR);
}

ZSTD_DCtx *create_zstd_decompressor(void)
{
    return ZSTD_createDCtx_advanced(SCOPE_ALLOCATOR);
}
