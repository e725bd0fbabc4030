/* zstd contexts whose memory belongs to the current scope, so that it counts against the ceiling
 * and is freed if the scope aborts. zstd holds no other resource, so it may be unwound. */
#ifndef SYMDEX_CONVERT_SUPPORT_ZSTD_MEMORY_H
#define SYMDEX_CONVERT_SUPPORT_ZSTD_MEMORY_H

#include <zstd.h>

ZSTD_CCtx *create_zstd_compressor(void);
ZSTD_DCtx *create_zstd_decompressor(void);

#endif
