/*
 * The per-user directory of indexes that were converted on first use. If it cannot be used, every
 * function here is a no-op and lookups continue without it.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_CACHE_H
#define SYMDEX_TOOLS_SYMBOLIZER_CACHE_H

#include "format/object/object_file.h"
#include "format/support/vector.h"
#include "tools/symbolizer/cache_lock.h"

/* Start from `= {}`. It is disabled until cache_open. */
struct cache {
    bool is_initialized;
    char *directory; /* nullptr if the cache is disabled */
    uint64_t size_limit;
};

/* On the first call, reads the environment and creates the directory. Returns whether the cache is
 * enabled. */
bool cache_open(struct cache *cache);
void cache_deinit(struct cache *cache);

/* The path of a file in the cache, from memory_allocate. nullptr if there is no cache. */
char *cache_get_path(const struct cache *cache, const char *name);

/* Opens a file in the cache to read and write, and creates it if necessary. -1 after a failure. */
int cache_open_file(const struct cache *cache, const char *name);

/* As cache_get_path, for the entry of a build that was converted from inputs with `hash`. */
char *cache_get_entry_path(const struct cache *cache, const struct identity *id, uint64_t hash);

/* As cache_get_path, for a symbolic link to an entry. Links serve where the inputs cannot be
 * hashed: a lookup by build ID, or a binary whose debug files are gone. */
char *cache_get_link_path(const struct cache *cache, const struct identity *id, uint64_t hash);

/* The path of an entry's list of split DWARF files, from memory_allocate. */
char *cache_get_split_list_path(const char *entry);

/* Marks an entry as just used. False if it does not exist. */
bool cache_touch(const char *entry);

/* Waits while another process works on the inputs with `hash`, but not for one that is suspended.
 */
struct cache_lock cache_lock_hash(const struct cache *cache, uint64_t hash, double timeout_seconds);

/* Adds an entry, and removes the least recently used ones to stay within the size limit.
 * `split_list` may be empty. Returns whether the entry was written. */
bool cache_store(const struct cache *cache, const char *entry, const byte_vector *index,
                 const byte_vector *split_list);

/* Makes `link` point to `entry`. */
void cache_set_link(const char *link, const char *entry);

/* The entry that `link` points to, from memory_allocate. nullptr if there is no such link. */
char *cache_read_link(const struct cache *cache, const char *link);

#endif
