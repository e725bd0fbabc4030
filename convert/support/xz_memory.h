/* liblzma's memory from the current scope. Like zstd, it holds no other resource. */
#ifndef SYMDEX_CONVERT_SUPPORT_XZ_MEMORY_H
#define SYMDEX_CONVERT_SUPPORT_XZ_MEMORY_H

#include <lzma.h>

extern const lzma_allocator xz_allocator;

#endif
