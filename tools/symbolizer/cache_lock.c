#include "tools/symbolizer/cache_lock.h"

#include "tools/support/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/time.h>
#include <unistd.h>

enum { HEARTBEAT_SLOT_COUNT = 511, HEARTBEAT_MICROSECONDS = 100'000 };
enum { POLL_MICROSECONDS_MIN = 500, POLL_MICROSECONDS_MAX = 50'000 };

static const struct cache_lock *heartbeat_lock;

static off_t get_heartbeat_offset(const struct cache_lock *lock)
{
    return (1 + (lock->offset % HEARTBEAT_SLOT_COUNT)) * (off_t)sizeof(uint64_t);
}

static uint64_t read_heartbeat(const struct cache_lock *lock)
{
    uint64_t count = 0;
    (void)!pread(lock->fd, &count, sizeof count, get_heartbeat_offset(lock));
    return count;
}

static void write_heartbeat(const struct cache_lock *lock)
{
    uint64_t count = read_heartbeat(lock) + 1;
    (void)!pwrite(lock->fd, &count, sizeof count, get_heartbeat_offset(lock));
}

static void handle_alarm(int)
{
    int saved_errno = errno;
    write_heartbeat(heartbeat_lock);
    errno = saved_errno;
}

struct cache_lock cache_lock_acquire(int fd, off_t offset, double timeout_seconds)
{
    struct cache_lock lock = {.fd = fd, .offset = offset};
    struct flock range = {.l_type = F_WRLCK, .l_start = offset, .l_len = 1};
    uint64_t previous_count = UINT64_MAX;
    double deadline = 0;
    unsigned interval = POLL_MICROSECONDS_MIN;
    while (!lock.has_timed_out && fcntl(fd, F_OFD_SETLK, &range) != 0 && errno == EAGAIN) {
        uint64_t count = read_heartbeat(&lock);
        if (count != previous_count || deadline == 0)
            deadline = clock_get_seconds() + timeout_seconds;
        lock.has_timed_out = clock_get_seconds() > deadline;
        previous_count = count;
        usleep(interval);
        interval = MIN(interval + (interval / 16), POLL_MICROSECONDS_MAX);
    }
    if (!lock.has_timed_out)
        write_heartbeat(&lock);
    return lock;
}

void cache_lock_start_heartbeat(const struct cache_lock *lock)
{
    heartbeat_lock = lock;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle_alarm, .sa_flags = SA_RESTART},
              nullptr);
    sigset_t alarm_signal;
    sigemptyset(&alarm_signal);
    sigaddset(&alarm_signal, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarm_signal, nullptr);
    const struct timeval interval = {.tv_usec = HEARTBEAT_MICROSECONDS};
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, nullptr);
}

void cache_lock_release(struct cache_lock *lock)
{
    int fd = lock->fd;
    lock->fd = -1;
    if (fd >= 0)
        close(fd);
}
