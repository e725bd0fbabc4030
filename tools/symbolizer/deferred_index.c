#include "tools/symbolizer/deferred_index.h"

#include "convert/partial.h"
#include "tools/symbolizer/cache_key.h"
#include "tools/symbolizer/pinned_file.h"

#include <stdlib.h>
#include <unistd.h>

/* Less `.debug_info` than this converts in about the time that a process takes to start. */
enum { DWARF_SIZE_MIN = 2 << 20 };
enum { COST_SLOT_COUNT = 4096 };
static constexpr double SETUP_TIMEOUT_SECONDS = 0.5;
static constexpr double COST_MAX = 1.0; /* of a full conversion */

struct partial_index {
    u64_vector addresses;
    void *bytes;
    symdex *index;
};

struct deferred_index {
    struct deferred_source source;
    uint64_t stat_hash; /* of the binary, when it was opened */
    struct pinned_file binary, debug_file;
    struct partial_converter *converter;  /* nullptr once the full conversion has begun */
    VECTOR(struct partial_index) indexes; /* the outline comes first */
    const struct cache *cache;
    double own_cost;   /* of this converter, as far as it is recorded */
    double total_cost; /* of all processes */
};

/* The costs are a hash table of fixed size in one file. A lost update only delays the conversion.
 */
struct cost_slot {
    uint64_t stat_hash;
    double cost;
};

/* Adds what the converter has spent since the last call, and learns what other processes have. */
static void update_cost(struct deferred_index *deferred)
{
    double cost = deferred->converter ? partial_converter_get_cost(deferred->converter) : 0;
    double increase = cost - deferred->own_cost;
    deferred->own_cost = cost;
    int fd = cache_open_file(deferred->cache, "costs");
    struct cost_slot slot = {};
    off_t offset = (off_t)(deferred->stat_hash % COST_SLOT_COUNT * sizeof slot);
    if (fd >= 0 && pread(fd, &slot, sizeof slot, offset) == sizeof slot &&
        slot.stat_hash == deferred->stat_hash)
        deferred->total_cost = MAX(deferred->total_cost, slot.cost);
    deferred->total_cost += increase;
    slot = (struct cost_slot){deferred->stat_hash, deferred->total_cost};
    if (fd >= 0 && increase > 0)
        (void)!pwrite(fd, &slot, sizeof slot, offset);
    if (fd >= 0)
        close(fd);
}

static bool are_inputs_unchanged(struct deferred_index *deferred)
{
    return pinned_file_is_unchanged(&deferred->binary) &&
           pinned_file_is_unchanged(&deferred->debug_file);
}

static void free_index(struct partial_index *partial)
{
    symdex_close(partial->index);
    free(partial->bytes);
    VECTOR_FREE(&partial->addresses);
}

/* Takes ownership of `addresses`. */
static const symdex *add_index(struct deferred_index *deferred, u64_vector addresses)
{
    size_t size;
    struct partial_index added = {.addresses = addresses};
    added.bytes = partial_converter_convert(deferred->converter, addresses.items, addresses.count,
                                            COST_MAX - deferred->total_cost, &size);
    update_cost(deferred);
    if (added.bytes && are_inputs_unchanged(deferred) &&
        symdex_open_memory(added.bytes, size, nullptr, nullptr, &added.index) == SYMDEX_OK)
        VECTOR_PUSH(&deferred->indexes, added);
    else
        free_index(&added);
    return added.index;
}

static bool start_converter(struct deferred_index *deferred)
{
    const struct deferred_source *source = &deferred->source;
    deferred->converter = partial_converter_create(source->binary, source->options, DWARF_SIZE_MIN);
    return deferred->converter && pinned_file_open(&deferred->binary, source->binary) &&
           pinned_file_open(&deferred->debug_file,
                            partial_converter_get_debug_file(deferred->converter)) &&
           add_index(deferred, (u64_vector){});
}

static void free_deferred_index(struct deferred_index *deferred)
{
    VECTOR_FOR_EACH (partial, &deferred->indexes)
        free_index(partial);
    VECTOR_FREE(&deferred->indexes);
    partial_converter_destroy(deferred->converter);
    pinned_file_close(&deferred->binary);
    pinned_file_close(&deferred->debug_file);
    free(deferred);
}

struct deferred_index *deferred_index_create(const struct deferred_source *source,
                                             struct cache *cache)
{
    struct stat status = {};
    fstat(source->binary->fd, &status);
    struct deferred_index *deferred = memory_allocate(sizeof *deferred);
    *deferred = (struct deferred_index){.source = *source,
                                        .stat_hash = hash_stat(&status),
                                        .binary = {.fd = -1},
                                        .debug_file = {.fd = -1},
                                        .cache = cache};
    cache_open(cache);
    /* Processes that start together take turns, so that each knows what the others have spent.
     * Behind one that is suspended, a full conversion ends the waiting for all. */
    struct cache_lock lock = cache_lock_hash(cache, deferred->stat_hash, SETUP_TIMEOUT_SECONDS);
    update_cost(deferred);
    bool is_started =
        !lock.has_timed_out && deferred->total_cost < COST_MAX && start_converter(deferred);
    cache_lock_release(&lock);
    if (is_started)
        return deferred;
    free_deferred_index(deferred);
    return nullptr;
}

void deferred_index_destroy(struct deferred_index *deferred)
{
    if (!deferred)
        return;
    struct deferred_source source = deferred->source;
    free_deferred_index(deferred);
    source.destroy(source.context);
}

symdex *deferred_index_get_outline(const struct deferred_index *deferred)
{
    return deferred->indexes.items[0].index;
}

const symdex *deferred_index_get_partial(struct deferred_index *deferred, uint64_t address,
                                         address_hints *hints)
{
    VECTOR_FOR_EACH (partial, &deferred->indexes)
        VECTOR_FOR_EACH (known, &partial->addresses)
            if (*known == address)
                return partial->index;
    if (!deferred->converter)
        return nullptr;
    u64_vector addresses = {};
    address_hints_take(hints, address, &addresses);
    return add_index(deferred, addresses);
}

symdex_status deferred_index_open_full(struct deferred_index *deferred, struct module **full)
{
    partial_converter_destroy(deferred->converter);
    deferred->converter = nullptr;
    *full = nullptr;
    if (are_inputs_unchanged(deferred))
        *full = deferred->source.open_full(deferred->source.context,
                                           pinned_file_get_substitute_path(&deferred->debug_file));
    if (!are_inputs_unchanged(deferred))
        return SYMDEX_OTHER_BUILD;
    return *full ? SYMDEX_OK : SYMDEX_IO_ERROR;
}
