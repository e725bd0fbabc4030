/* The cache's part in a search: which entries and links a binary reads and writes. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_SEARCH_CACHE_H
#define SYMDEX_TOOLS_SYMBOLIZER_SEARCH_CACHE_H

#include "tools/symbolizer/cache_key.h"
#include "tools/symbolizer/search.h"

/* Whether the cache can have an entry of the binary. Unlike a key, this hashes no file. */
bool search_may_have_entry(const struct module_search *search);

/* Returns whether the search now has a full index. */
bool search_try_cache(struct module_search *search, const struct cache_key *key);

/* Tries the most detailed entry that has the requested build ID. */
void search_try_build_link(struct module_search *search);

/* Records the index of a binary that was unpacked from a container. */
void search_record_unpacked(const struct module_search *search, const char *index_path,
                            bool is_cache_entry);

/* `split_list` has the split DWARF files that the conversion read, and may be empty. */
void search_store_entry(const struct module_search *search, const struct cache_key *key,
                        const byte_vector *index, const byte_vector *split_list);

#endif
