/*
 * Confirming an index against a compressed binary takes decompressing it. The memo, a hash table of
 * fixed size in the cache, records the outcome under the container's `stat` data, so that later
 * lookups open the index directly.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_UNPACK_MEMO_H
#define SYMDEX_TOOLS_SYMBOLIZER_UNPACK_MEMO_H

#include "format/object/fingerprint.h"
#include "tools/symbolizer/symbolizer.h"

/* Identifies the container of `path`, and all that could lead the search to another index. 0 if
 * the memo cannot be used. Compute it before the container is read. */
uint64_t unpack_memo_compute_key(struct cache *cache, const char *path,
                                 const struct resolve_options *options);

/* The module that was recorded under `key`, if its index still has the recorded fingerprint. */
struct module *unpack_memo_open(struct symbolizer *symbolizer, uint64_t key);

void unpack_memo_record(const struct cache *cache, uint64_t key, const struct object_file *binary,
                        const struct fingerprint *fingerprint, const char *index_path,
                        bool is_cache_entry);

#endif
