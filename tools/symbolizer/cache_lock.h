/*
 * A lock between processes that does not outlast its holder's progress. It only saves work: what
 * it guards is also safe without it. The kernel drops it if the holder dies, and waiters go ahead
 * if the holder's heartbeat stops. All locks are bytes of one file, so that no lock files gather.
 */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_CACHE_LOCK_H
#define SYMDEX_TOOLS_SYMBOLIZER_CACHE_LOCK_H

#include <sys/types.h>

struct cache_lock {
    int fd; /* -1 once released */
    off_t offset;
    bool has_timed_out;
};

static constexpr double CACHE_LOCK_TIMEOUT_SECONDS = 2.0;

/* Takes ownership of `fd`, which may be -1. The file's first 8 bytes are left to the caller. Gives
 * up after `timeout_seconds` without a heartbeat; acquiring the lock counts as one. */
struct cache_lock cache_lock_acquire(int fd, off_t offset, double timeout_seconds);

/* Keeps the waiters waiting for as long as this process runs. It takes over SIGALRM, so it is for
 * a child that does nothing else. `lock` must not move. */
void cache_lock_start_heartbeat(const struct cache_lock *lock);

/* Closes the descriptor. A child that inherited it still holds the lock. */
void cache_lock_release(struct cache_lock *lock);

#endif
