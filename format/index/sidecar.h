/* The file names of indexes, and their ranking by detail. The converter and the search share
 * them. */
#ifndef SYMDEX_FORMAT_INDEX_SIDECAR_H
#define SYMDEX_FORMAT_INDEX_SIDECAR_H

#include "format/object/identity.h"

#define INDEX_EXTENSION ".symdex"
#define INDEX_SECTION ".symdex"

enum { STORE_SUFFIX_SIZE = ID_TEXT_SIZE + 32 };

/* The size of the part of a path that its index is named after: `app` of `app`, `app.debug`,
 * `app.dSYM` and the file inside that bundle. */
size_t sidecar_get_stem_size(const char *path);

/* "/buildid/ID/section/.symdex": debuginfod's URL for that section. Returns `suffix`. */
char *store_format_suffix(const struct identity *id, char suffix[STORE_SUFFIX_SIZE]);

/* From 0, for symbols alone, up to DETAIL_RANK_FULL. Takes symdex_info's `detail` and `missing`. */
unsigned index_get_detail_rank(unsigned detail, unsigned missing);

/* The first is the best that Go's pclntab or GSYM can give. Any index from DWARF ranks higher. */
enum { DETAIL_RANK_SUBSTITUTED = 6, DETAIL_RANK_FULL = 2 * DETAIL_RANK_SUBSTITUTED };

#endif
