#include "tools/symbolizer/mapping_monitor.h"

#include "format/support/memory.h"
#include "format/support/vector.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The header holds a hash of the rest. It tells of a `cp -p` that keeps both size and time. */
enum { HEADER_SIZE = 256 };

struct mapping_monitor {
    LIST_ENTRY(mapping_monitor) link;
    const symdex_info *info; /* nullptr while the index is being opened */
    struct timespec created;
    int fd;
    struct stat status;
    uint8_t header[HEADER_SIZE];
    bool idle, used;
    volatile sig_atomic_t overwritten;
};

static LIST_HEAD(, mapping_monitor) monitors;
static uintptr_t page_size;

/* The newest monitor comes first, so one that is not yet attached claims any fault. */
static struct mapping_monitor *find_monitor(const void *address)
{
    struct mapping_monitor *monitor = LIST_FIRST(&monitors);
    while (monitor && monitor->info &&
           (uintptr_t)address - (uintptr_t)monitor->info->data >= monitor->info->size)
        monitor = LIST_NEXT(monitor, link);
    return monitor;
}

static void handle_sigbus(int signal_number, siginfo_t *signal_info, void *)
{
    char *address = signal_info->si_addr;
    struct mapping_monitor *monitor =
        signal_info->si_code == BUS_ADRERR ? find_monitor(address) : nullptr;
    if (monitor && mmap(address - ((uintptr_t)address & (page_size - 1)), page_size, PROT_READ,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
        monitor->overwritten = true;
        return;
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

struct mapping_monitor *mapping_monitor_create(void)
{
    if (!page_size) {
        page_size = (uintptr_t)getpagesize();
        struct sigaction action = {.sa_sigaction = handle_sigbus, .sa_flags = SA_SIGINFO};
        sigaction(SIGBUS, &action, nullptr);
    }
    struct mapping_monitor *monitor = ALLOCATE_ZEROED(struct mapping_monitor, 1);
    monitor->fd = -1;
    /* The kernel stamps files with this clock, which lags the exact one by up to a tick. */
    clock_gettime(CLOCK_REALTIME_COARSE, &monitor->created);
    LIST_INSERT_HEAD(&monitors, monitor, link);
    return monitor;
}

static int compare_times(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? COMPARE(a.tv_sec, b.tv_sec) : COMPARE(a.tv_nsec, b.tv_nsec);
}

bool mapping_monitor_attach(struct mapping_monitor *monitor, const symdex *index)
{
    monitor->info = symdex_get_info(index);
    memcpy(monitor->header, monitor->info->data, MIN(monitor->info->size, HEADER_SIZE));
    monitor->fd = open(monitor->info->path, O_PATH | O_CLOEXEC);
    if (monitor->fd < 0 || fstat(monitor->fd, &monitor->status) != 0)
        return false;
    /* A time in the future comes from another machine's clock, and says nothing. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return !monitor->overwritten && (compare_times(monitor->status.st_mtim, monitor->created) < 0 ||
                                     compare_times(monitor->status.st_mtim, now) > 0);
}

void mapping_monitor_destroy(struct mapping_monitor *monitor)
{
    if (!monitor)
        return;
    LIST_REMOVE(monitor, link);
    if (monitor->fd >= 0)
        close(monitor->fd);
    free(monitor);
}

void mapping_monitor_set_idle(struct mapping_monitor *monitor, bool idle)
{
    if (monitor) {
        monitor->idle = idle;
        monitor->used = true;
    }
}

bool mapping_monitor_unlink_file(const struct mapping_monitor *monitor)
{
    struct stat status;
    return monitor && (stat(monitor->info->path, &status) != 0 ||
                       status.st_ino != monitor->status.st_ino || unlink(monitor->info->path) == 0);
}

/* A rename over the path changes nothing here: the descriptor stays with the mapped file. */
static bool has_changed(const struct mapping_monitor *monitor)
{
    struct stat status;
    return fstat(monitor->fd, &status) != 0 || status.st_size != monitor->status.st_size ||
           compare_times(status.st_mtim, monitor->status.st_mtim) != 0 ||
           memcmp(monitor->header, monitor->info->data, MIN(monitor->info->size, HEADER_SIZE)) != 0;
}

const char *mapping_monitor_poll(struct mapping_monitor *monitor)
{
    if (!monitor)
        return nullptr;
    if ((monitor->used || !monitor->idle) && has_changed(monitor))
        monitor->overwritten = true;
    monitor->used = false;
    return monitor->overwritten ? monitor->info->path : nullptr;
}
