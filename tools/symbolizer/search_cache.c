#include "tools/symbolizer/search_cache.h"

#include "format/index/sidecar.h"
#include "format/support/text.h"
#include "query/index/open.h"
#include "query/locate/confirm.h"
#include "tools/symbolizer/unpack_memo.h"

#include <stdlib.h>
#include <unistd.h>

/* The hash in a cache link's name. Any other value comes from the path of a binary. */
enum : uint64_t { LINK_BUILD, LINK_COLLISION, LINK_DOWNLOADED };

/* Takes ownership of `entry`, which may be nullptr. An entry that will not open is about to be
 * replaced, so it needs no warning. */
static bool try_entry(struct module_search *search, char *entry)
{
    symdex_error ignored;
    struct module *module =
        entry && cache_touch(entry) ? search_open_confirmed(search, entry, &ignored) : nullptr;
    if (module)
        module->is_cache_entry = true;
    search_consider_module(search, module);
    free(entry);
    return search_has_full_index(search);
}

static bool try_split_entry(struct module_search *search, const struct cache_key *key)
{
    char *entry = cache_get_entry_path(&search->symbolizer->cache, &search->id, key->split_hash);
    char *list_path = cache_get_split_list_path(entry);
    bool found = split_list_is_current(list_path) && try_entry(search, string_copy(entry));
    free(list_path);
    free(entry);
    return found;
}

static bool try_link(struct module_search *search, uint64_t hash)
{
    char *link = cache_get_link_path(&search->symbolizer->cache, &search->id, hash);
    char *entry = link ? cache_read_link(&search->symbolizer->cache, link) : nullptr;
    free(link);
    return try_entry(search, entry);
}

/* Results should not depend on what was looked up before. So where debug files are missing, only
 * the path that an entry was made from gets it, unless a server would supply them again. */
bool search_try_cache(struct module_search *search, const struct cache_key *key)
{
    if (!key->valid)
        return false;
    if (key->is_substituted) {
        try_entry(search, cache_get_entry_path(&search->symbolizer->cache, &search->id, key->hash));
        return search->detail_rank >= DETAIL_RANK_SUBSTITUTED;
    }
    if (key->state != DWARF_COMPLETE)
        return try_link(search, key->dwarf_hash ^ key->path_hash) ||
               try_link(search, key->dwarf_hash ^ LINK_DOWNLOADED);
    return try_entry(search,
                     cache_get_entry_path(&search->symbolizer->cache, &search->id, key->hash)) ||
           try_split_entry(search, key);
}

static void set_link(const struct module_search *search, uint64_t hash, const char *entry)
{
    char *link = cache_get_link_path(&search->symbolizer->cache, &search->id, hash);
    cache_set_link(link, entry);
    free(link);
}

/* Of two entries of one program, the one with file offsets, and then the larger, has more. */
static bool has_more_detail(const symdex *index, const symdex *other)
{
    const symdex_info *info = symdex_get_info(index), *other_info = symdex_get_info(other);
    return (info->flags ^ other_info->flags) & SYMDEX_BINARY_FILE_OFFSETS
               ? info->flags & SYMDEX_BINARY_FILE_OFFSETS
               : info->size >= other_info->size;
}

/* Points the build's link to its most detailed entry, and marks an ID that two programs share. */
static void update_build_link(const struct module_search *search, const symdex *index,
                              const char *entry)
{
    char *link = cache_get_link_path(&search->symbolizer->cache, &search->id, LINK_BUILD);
    symdex *previous = nullptr;
    symdex_open(link, nullptr, nullptr, &previous);
    struct fingerprint recorded, actual;
    if (previous && index_read_fingerprint(previous, &recorded) == SYMDEX_OK &&
        index_read_fingerprint(index, &actual) == SYMDEX_OK &&
        fingerprint_find_mismatch(&recorded, &actual))
        set_link(search, LINK_COLLISION, "."); /* the directory outlives both entries */
    if (!previous || has_more_detail(index, previous))
        cache_set_link(link, entry);
    symdex_close(previous);
    free(link);
}

void search_try_build_link(struct module_search *search)
{
    if (!cache_open(&search->symbolizer->cache))
        return;
    char *collision = cache_get_link_path(&search->symbolizer->cache, &search->id, LINK_COLLISION);
    char hex[ID_TEXT_SIZE];
    if (access(collision, F_OK) == 0)
        error_set(&search->failure, ERROR_MISMATCH,
                  "different programs in the cache have build ID %s; name the binary instead",
                  identity_format_hex(&search->id, hex));
    else
        try_link(search, LINK_BUILD);
    free(collision);
}

bool search_may_have_entry(const struct module_search *search)
{
    if (!cache_open(&search->symbolizer->cache))
        return false;
    uint64_t hash = search->id.kind == ID_HASHES ? hash_real_path(search->binary.path) : LINK_BUILD;
    char *link = cache_get_link_path(&search->symbolizer->cache, &search->id, hash);
    bool exists = access(link, F_OK) == 0;
    free(link);
    return exists;
}

/* A cache entry also depends on the debug file, which the memo's key does not cover. */
void search_record_unpacked(const struct module_search *search, const char *index_path,
                            bool is_cache_entry)
{
    if (search->binary.is_unpacked && (!is_cache_entry || object_file_has_dwarf(&search->binary)))
        unpack_memo_record(&search->symbolizer->cache, search->unpack_key, &search->binary,
                           &search->fingerprint, index_path, is_cache_entry);
}

void search_store_entry(const struct module_search *search, const struct cache_key *key,
                        const byte_vector *index, const byte_vector *split_list)
{
    char *entry = cache_get_entry_path(&search->symbolizer->cache, &search->id,
                                       split_list->count ? key->split_hash : key->hash);
    symdex *opened = nullptr;
    if (cache_key_is_current(key) &&
        symdex_open_memory(index->items, index->count, nullptr, nullptr, &opened) == SYMDEX_OK &&
        cache_store(&search->symbolizer->cache, entry, index, split_list) && !key->is_substituted) {
        uint64_t origin = search->downloaded ? LINK_DOWNLOADED : key->path_hash;
        set_link(search, origin, entry);
        search_record_unpacked(search, entry, true);
        if (key->hash != key->dwarf_hash) /* for when only the supplement is missing */
            set_link(search, key->dwarf_hash ^ origin, entry);
        if (search->id.kind != ID_HASHES)
            update_build_link(search, opened, entry);
    }
    symdex_close(opened);
    free(entry);
}
