/*
 * A scope owns the memory that its threads allocate, bounds it, and turns exhaustion into an error.
 *
 * Code inside a scope treats allocation as infallible. When memory, disk space or the caller's
 * consent runs out, the scope aborts: each of its threads runs its unwind guards and leaves by
 * longjmp, at its next allocation or lock. memory_free_all then frees whatever is still allocated.
 * So only a resource other than memory needs a guard.
 */
#ifndef SYMDEX_FORMAT_SUPPORT_SCOPE_H
#define SYMDEX_FORMAT_SUPPORT_SCOPE_H

#include "format/support/error.h"

#include <pthread.h>
#include <stddef.h>

struct memory_block {
    void *address; /* nullptr in an empty slot */
    size_t size;
    bool is_mapped; /* from mmap, not malloc */
};

/* Set the first three fields. The next three are optional. */
struct scope {
    struct error *error; /* says why the scope aborted */
    const char *subject; /* starts its messages */
    size_t memory_limit;
    const char *temporary_directory;
    /* Frees some memory, or returns false. Any thread calls it, from inside an allocation. */
    bool (*reclaim)(void *context);
    void *reclaim_context;

    atomic_bool is_aborted;
    pthread_mutex_t mutex; /* guards the rest */
    size_t used_size, exempt_size;
    size_t idle_heap_size;       /* freed to malloc and not yet reused, so perhaps still resident */
    struct memory_block *blocks; /* a hash table with linear probing */
    size_t block_count, slot_count;
};

/* Runs `task` in `scope` on the calling thread, or outside any scope if that is nullptr. Returns
 * false if the scope has aborted. */
bool scope_run(struct scope *scope, void (*task)(void *context), void *context);

/* The calling thread's scope, or nullptr. */
struct scope *scope_get_current(void);

/* The directory for the scope's temporary files, or else the process's. `scope` may be nullptr. */
const char *scope_get_temporary_directory(const struct scope *scope);

/* Aborts the current scope, whose error the caller has set. */
[[noreturn]] void scope_abort(void);

/* Unwinds if another thread has aborted the current scope. */
void scope_check_abort(void);

struct unwind_guard {
    void (*release)(void *resource);
    void *resource;
    struct unwind_guard *outer;
};

/* For the macros below. */
void scope_lock(struct unwind_guard *guard);
void unwind_guard_push(struct unwind_guard *guard);
void unwind_guard_pop(struct unwind_guard *guard);
void unwind_guard_release(struct unwind_guard *guard);

#define GUARD_NAME_(line) guard_##line
#define GUARD_NAME(line) GUARD_NAME_(line)

/* Calls `release_function(resource_pointer)` if the scope aborts before the enclosing block ends.
 */
#define ON_UNWIND(release_function, resource_pointer)                                              \
    [[gnu::cleanup(unwind_guard_pop)]] struct unwind_guard GUARD_NAME(__LINE__) = {                \
        .release = (release_function), .resource = (resource_pointer)};                            \
    unwind_guard_push(&GUARD_NAME(__LINE__))

/* The same, but also when the block ends normally. */
#define DEFER(release_function, resource_pointer)                                                  \
    [[gnu::cleanup(unwind_guard_release)]] struct unwind_guard GUARD_NAME(__LINE__) = {            \
        .release = (release_function), .resource = (resource_pointer)};                            \
    unwind_guard_push(&GUARD_NAME(__LINE__))

/* Holds a mutex until the enclosing block ends. An abort may leave what the mutex guards half
 * updated, so a thread that gets the mutex after one unwinds too. */
#define HOLD_MUTEX(mutex)                                                                          \
    [[gnu::cleanup(unwind_guard_release)]] struct unwind_guard GUARD_NAME(__LINE__) = {            \
        .resource = (mutex)};                                                                      \
    scope_lock(&GUARD_NAME(__LINE__))

#endif
