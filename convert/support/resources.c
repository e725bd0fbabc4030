#include "convert/support/resources.h"

#include "format/support/parallel.h"
#include "format/support/vector.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static constexpr uint64_t DEFAULT_MAX_MEMORY = UINT64_C(1) << 30;

/* Reads the start of a file as a terminated string, which is empty after a failure. */
static void read_text(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = fd < 0 ? 0 : read(fd, text, size - 1);
    text[MAX(count, 0)] = '\0';
    if (fd >= 0)
        close(fd);
}

/* A field, counted from 0, of a cgroup's file. UINT64_MAX for no file, "max" or -1: no limit. */
static uint64_t read_limit(const char *directory, const char *name, unsigned field)
{
    char path[2 * PATH_MAX];
    char text[64];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    read_text(path, text, sizeof text);
    const char *start = field ? strchrnul(text, ' ') : text;
    long long value = strtoll(start, nullptr, 10);
    return value > 0 ? (uint64_t)value : UINT64_MAX;
}

static uint64_t read_core_limit(const char *directory, bool is_unified)
{
    uint64_t quota = read_limit(directory, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota == UINT64_MAX)
        return quota;
    return (quota - 1) /
               read_limit(directory, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified) +
           1;
}

static uint64_t read_memory_limit(const char *directory, bool is_unified)
{
    return read_limit(directory, is_unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

static bool lists_controller(char *list, const char *controller)
{
    for (const char *name; (name = strsep(&list, ","));)
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

/* The least limit of the process's cgroup and those above it. A line of /proc/self/cgroup is
 * "0::/group", or in version 1 "4:cpu,cpuacct:/group". */
static uint64_t get_cgroup_limit(const char *controller,
                                 uint64_t (*read_group_limit)(const char *directory,
                                                              bool is_unified))
{
    char text[2 * PATH_MAX];
    read_text("/proc/self/cgroup", text, sizeof text);
    uint64_t least = UINT64_MAX;
    for (char *lines = text, *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        bool is_unified = line && !*controllers;
        if (!line || (!is_unified && !lists_controller(controllers, controller)))
            continue;
        for (char *end = strchr(line, '\0'); end; end = strrchr(line, '/')) {
            *end = '\0';
            char directory[PATH_MAX];
            snprintf(directory, sizeof directory, "/sys/fs/cgroup%s%s%s", is_unified ? "" : "/",
                     is_unified ? "" : controller, line);
            uint64_t limit = read_group_limit(directory, is_unified);
            least = MIN(least, limit);
        }
    }
    return least;
}

unsigned convert_get_default_jobs(void)
{
    uint64_t core_count = cores_read(&(struct cores){});
    uint64_t quota = get_cgroup_limit("cpu", read_core_limit);
    return (unsigned)MIN(core_count, quota);
}

size_t convert_get_default_max_memory(void)
{
    uint64_t allowed = get_cgroup_limit("memory", read_memory_limit);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        allowed = MIN(allowed, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        allowed = MIN(allowed, limit.rlim_cur);
    return (size_t)MIN(allowed / 4 * 3, DEFAULT_MAX_MEMORY);
}
