#include "format/support/memory.h"

#include "format/support/scope.h"

#include <malloc.h>
#include <stdckdint.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

/* A scope maps its large blocks itself, so that freeing one lowers the resident size at once:
 * malloc would keep it. The sanitizers only watch malloc's blocks. */
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
static constexpr size_t MAPPED_SIZE_MIN = SIZE_MAX;
#else
static constexpr size_t MAPPED_SIZE_MIN = 64 << 10;
#endif
enum { SLOT_COUNT_MIN = 256 };
/* Idle heap counts against the limit once it passes this fraction of it. */
enum { IDLE_HEAP_SHARE = 64 };

[[gnu::weak]] void memory_exit(size_t)
{
    abort();
}

void memory_fail(size_t size)
{
    struct scope *scope = scope_get_current();
    if (!scope)
        memory_exit(size);
    error_set(scope->error, ERROR_NO_MEMORY, "%s: out of memory for %zu more bytes", scope->subject,
              size);
    scope_abort();
}

void memory_fail_overflow(const char *what)
{
    struct scope *scope = scope_get_current();
    if (scope)
        error_set(scope->error, ERROR_LIMIT, "%s: %s is over the limit of 2^32", scope->subject,
                  what);
    memory_fail(UINT32_MAX);
}

/* ---- A scope's table of blocks. The caller holds its mutex. ---- */

static size_t get_home_slot(const struct scope *scope, const void *address)
{
    return (size_t)((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 32) &
           (scope->slot_count - 1);
}

/* The slot that has `address`, or else the empty one that would. */
static size_t find_slot(const struct scope *scope, const void *address)
{
    size_t slot = get_home_slot(scope, address);
    while (scope->blocks[slot].address && scope->blocks[slot].address != address)
        slot = (slot + 1) & (scope->slot_count - 1);
    return slot;
}

/* Counts one more block, which insert_block then has room for. */
static bool reserve_slot(struct scope *scope)
{
    if (scope->block_count >= scope->slot_count / 2) {
        size_t old_count = scope->slot_count;
        size_t new_count = old_count ? 2 * old_count : SLOT_COUNT_MIN;
        struct memory_block *old_blocks = scope->blocks;
        struct memory_block *blocks = calloc(new_count, sizeof *blocks);
        if (!blocks)
            return false;
        scope->blocks = blocks;
        scope->slot_count = new_count;
        scope->used_size += (new_count - old_count) * sizeof *blocks;
        for (size_t i = 0; i < old_count; i++)
            if (old_blocks[i].address)
                blocks[find_slot(scope, old_blocks[i].address)] = old_blocks[i];
        free(old_blocks);
    }
    scope->block_count++;
    return true;
}

/* Empties a slot, and moves later entries back so that every search still reaches its entry. */
static void clear_slot(struct scope *scope, size_t hole)
{
    size_t mask = scope->slot_count - 1;
    for (size_t slot = (hole + 1) & mask; scope->blocks[slot].address; slot = (slot + 1) & mask) {
        if (((slot - get_home_slot(scope, scope->blocks[slot].address)) & mask) >=
            ((slot - hole) & mask)) {
            scope->blocks[hole] = scope->blocks[slot];
            hole = slot;
        }
    }
    scope->blocks[hole].address = nullptr;
}

/* ---- Accounting ---- */

/* Counts `size` more bytes and one more block, after reclaiming memory if the limit requires.
 * The exemption is the last resort. */
static bool charge_scope(struct scope *scope, size_t size)
{
    bool can_reclaim = scope->reclaim;
    while (!scope->is_aborted) {
        pthread_mutex_lock(&scope->mutex);
        size_t limit = scope->memory_limit + (can_reclaim ? 0 : scope->exempt_size);
        size_t used_size = scope->used_size;
        size_t idle_size =
            scope->idle_heap_size > limit / IDLE_HEAP_SHARE ? scope->idle_heap_size : 0;
        bool fits = size <= limit && used_size + idle_size <= limit - size;
        if (!fits && idle_size)
            scope->idle_heap_size = 0;
        bool charged = fits && reserve_slot(scope);
        scope->used_size += charged ? size : 0;
        pthread_mutex_unlock(&scope->mutex);
        if (fits)
            return charged;
        if (idle_size) {
            malloc_trim(0);
            continue;
        }
        if (!can_reclaim)
            return error_set(scope->error, ERROR_LIMIT,
                             "%s: the memory ceiling is too low for what cannot be spilled; raise "
                             "--max-memory by at least %zu MiB",
                             scope->subject,
                             ((used_size + MIN(size, SIZE_MAX / 2) - limit) >> 20) + 1);
        can_reclaim = scope->reclaim(scope->reclaim_context);
    }
    return false;
}

/* Settles a charge: records the block, or takes the charge back if its address is nullptr. */
static void *insert_block(struct scope *scope, struct memory_block block)
{
    pthread_mutex_lock(&scope->mutex);
    if (block.address) {
        scope->blocks[find_slot(scope, block.address)] = block;
        if (!block.is_mapped)
            scope->idle_heap_size -= MIN(block.size, scope->idle_heap_size);
    } else {
        scope->block_count--;
        scope->used_size -= block.size;
    }
    pthread_mutex_unlock(&scope->mutex);
    return block.address;
}

/* Takes a block and its charge from the scope. Its size is 0 if the scope does not own it. */
static struct memory_block remove_block(struct scope *scope, void *address, size_t kept_size)
{
    struct memory_block block = {.address = address};
    pthread_mutex_lock(&scope->mutex);
    size_t slot = scope->slot_count ? find_slot(scope, address) : 0;
    if (scope->slot_count && scope->blocks[slot].address) {
        block = scope->blocks[slot];
        clear_slot(scope, slot);
        scope->block_count--;
        scope->used_size -= block.size - kept_size;
        scope->idle_heap_size += block.is_mapped ? 0 : block.size;
    }
    pthread_mutex_unlock(&scope->mutex);
    return block;
}

static struct memory_block find_block(struct scope *scope, void *address)
{
    pthread_mutex_lock(&scope->mutex);
    struct memory_block block =
        scope->slot_count ? scope->blocks[find_slot(scope, address)] : (struct memory_block){};
    pthread_mutex_unlock(&scope->mutex);
    return block;
}

static void release_block(struct memory_block block)
{
    if (block.is_mapped)
        munmap(block.address, block.size);
    else
        free(block.address);
}

static void *allocate_block(size_t size, bool is_zeroed)
{
    struct scope *scope = scope_get_current();
    struct memory_block block = {.size = size ? size : 1,
                                 .is_mapped = scope && size >= MAPPED_SIZE_MIN};
    if (scope && !charge_scope(scope, block.size))
        return nullptr;
    if (block.is_mapped) {
        block.address =
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        block.address = block.address == MAP_FAILED ? nullptr : block.address;
    } else {
        block.address = is_zeroed ? calloc(1, block.size) : malloc(block.size);
    }
    return scope ? insert_block(scope, block) : block.address;
}

/* ---- The interface ---- */

static void *require_memory(void *memory, size_t size)
{
    if (!memory)
        memory_fail(size);
    return memory;
}

void *memory_allocate(size_t size)
{
    return require_memory(allocate_block(size, false), size);
}

void *memory_allocate_zeroed(size_t count, size_t size)
{
    size_t total;
    if (ckd_mul(&total, count, size))
        memory_fail(SIZE_MAX);
    return require_memory(allocate_block(total, true), total);
}

static void *grow_mapping(struct scope *scope, struct memory_block block, size_t size)
{
    if (!charge_scope(scope, size - block.size))
        memory_fail(size);
    remove_block(scope, block.address, block.size);
    void *moved = mremap(block.address, block.size, size, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) {
        insert_block(scope, block);
        memory_fail(size);
    }
    return insert_block(scope, (struct memory_block){moved, size, true});
}

void *memory_reallocate(void *memory, size_t size)
{
    struct scope *scope = scope_get_current();
    if (!memory)
        return memory_allocate(size);
    struct memory_block block = scope ? find_block(scope, memory) : (struct memory_block){};
    if (!block.address)
        return require_memory(realloc(memory, size ? size : 1), size);
    if (size <= block.size)
        return memory;
    if (block.is_mapped)
        return grow_mapping(scope, block, size);
    void *larger = memcpy(memory_allocate(size), memory, block.size);
    memory_free(memory);
    return larger;
}

void *memory_copy(const void *bytes, size_t size)
{
    void *copy = memory_allocate(size);
    return size ? memcpy(copy, bytes, size) : copy;
}

void memory_free(void *memory)
{
    struct scope *scope = scope_get_current();
    if (scope && memory)
        release_block(remove_block(scope, memory, 0));
    else
        free(memory);
}

void memory_exempt(size_t size)
{
    struct scope *scope = scope_get_current();
    if (!scope)
        return;
    pthread_mutex_lock(&scope->mutex);
    scope->exempt_size = size > scope->exempt_size ? size : scope->exempt_size;
    pthread_mutex_unlock(&scope->mutex);
}

void memory_free_all(struct scope *scope)
{
    for (size_t i = 0; i < scope->slot_count; i++)
        if (scope->blocks[i].address)
            release_block(scope->blocks[i]);
    free(scope->blocks);
    scope->blocks = nullptr;
    scope->slot_count = scope->block_count = scope->used_size = 0;
}
