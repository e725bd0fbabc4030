/*
 * Ties a cache entry to the bytes that it was converted from. The key hashes the binary, its debug
 * file and its supplement. Which `.dwo` and `.dwp` files matter is known only after a conversion,
 * so an entry that used any has a list of them with their `stat` data.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_CACHE_KEY_H
#define SYMDEX_TOOLS_SYMBOLIZER_CACHE_KEY_H

#include "convert/convert.h"
#include "tools/symbolizer/cache.h"

#include <stdio.h>

enum dwarf_state { DWARF_NONE, DWARF_WITHOUT_SUPPLEMENT, DWARF_COMPLETE };
enum { CACHE_INPUTS_MAX = 3 };

struct cache_key {
    enum dwarf_state state;
    bool is_substituted; /* for Go's pclntab or GSYM; only `hash` is set, and no link leads to it */
    bool valid;          /* there is a cache, and every input was read */
    uint64_t dwarf_hash; /* of the binary and its debug file; 0 without DWARF */
    uint64_t hash;       /* of those and the supplement */
    uint64_t path_hash;  /* of the binary's real path */
    uint64_t split_hash; /* replaces `hash` for split DWARF, which is found relative to the path */
    struct {
        char *path;
        uint64_t stat_hash;
    } inputs[CACHE_INPUTS_MAX];
    size_t input_count;
};

/* Finds the files that a conversion would read, and hashes them. The hash of a large file is
 * reused while its `stat` data is unchanged. */
void cache_key_init(struct cache_key *key, struct cache *cache, const struct object_file *binary,
                    const struct convert_options *options);

/* The same for a binary without DWARF. Returns false, with a key that must still be freed, unless
 * Go's pclntab or a GSYM file can replace that. */
bool cache_key_init_substituted(struct cache_key *key, struct cache *cache,
                                const struct object_file *binary,
                                const struct convert_options *options);
void cache_key_free(struct cache_key *key);

/* Whether no input has changed since cache_key_init. */
bool cache_key_is_current(const struct cache_key *key);

/* Hashes the `stat` data that changes when a file is written or replaced. */
uint64_t hash_stat(const struct stat *status);

/* False while the file could be written again within one tick of its timestamp `changed`, and so
 * keep its `stat` data. */
bool is_timestamp_settled(struct timespec changed);

uint64_t hash_real_path(const char *path);

/* Appends a file to the list, if the file exists. Any thread may. False after a failure. */
bool split_list_append(FILE *list, const char *path);

/* Whether the list at `list_path` exists and no file in it has changed. A deleted file has not:
 * the entry still describes the binary. */
bool split_list_is_current(const char *list_path);

#endif
