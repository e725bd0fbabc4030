#include "tools/symbolizer/cache.h"

#include "convert/convert.h"
#include "convert/support/atomic_file.h"
#include "format/index/sidecar.h"
#include "format/support/text.h"
#include "format/support/vector.h"
#include "tools/support/number.h"
#include "tools/support/report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

static constexpr uint64_t DEFAULT_SIZE_LIMIT = 2'000'000'000;

/* The lock file has a byte for each hash below this offset, and this one for the total size. */
static constexpr off_t TOTAL_SIZE_LOCK = (off_t)1 << 30;

#define SPLIT_LIST_SUFFIX ".split"

struct cache_entry {
    char *name;
    struct timespec last_use;
    uint64_t size;
};

static uint64_t read_size_limit(void)
{
    const char *text = getenv("SYMDEX_CACHE_SIZE");
    uint64_t size_limit;
    if (!text || !*text)
        return DEFAULT_SIZE_LIMIT;
    if (size_parse(text, &size_limit))
        return size_limit;
    report_warning("SYMDEX_CACHE_SIZE is '%s', not a size such as 500M; using 2G", text);
    return DEFAULT_SIZE_LIMIT;
}

/* The XDG specification says to ignore a relative path. */
static char *choose_directory(void)
{
    const char *base = getenv("XDG_CACHE_HOME");
    if (base && *base == '/')
        return STRING_JOIN(base, "/symdex");
    base = getenv("HOME");
    return base && *base == '/' ? STRING_JOIN(base, "/.cache/symdex") : nullptr;
}

/* Indexes reveal names and paths, and whoever can add one controls our results. */
static bool ensure_private_directory(const char *directory)
{
    struct stat status;
    struct error ignored = {};
    if (stat(directory, &status) != 0 &&
        !(directory_create(directory, S_IRWXU, &ignored) && stat(directory, &status) == 0))
        return false;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (!(status.st_mode & (S_IRWXG | S_IRWXO)) ||
            chmod(directory, status.st_mode & S_IRWXU) == 0);
}

void cache_deinit(struct cache *cache)
{
    free(cache->directory);
}

bool cache_open(struct cache *cache)
{
    if (!cache->is_initialized) {
        cache->is_initialized = true;
        cache->size_limit = read_size_limit();
        char *directory = choose_directory();
        if (directory && cache->size_limit && ensure_private_directory(directory))
            cache->directory = directory;
        else
            free(directory);
    }
    return cache->directory != nullptr;
}

char *cache_get_path(const struct cache *cache, const char *name)
{
    return cache->directory ? STRING_JOIN(cache->directory, "/", name) : nullptr;
}

int cache_open_file(const struct cache *cache, const char *name)
{
    char *path = cache_get_path(cache, name);
    int fd = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    free(path);
    return fd;
}

static char *format_path(const struct cache *cache, const struct identity *id, uint64_t hash,
                         const char *extension)
{
    char hex[ID_TEXT_SIZE];
    char *name = string_format("%s-%016" PRIx64 "-v%d%s", identity_format_hex(id, hex), hash,
                               CONVERTER_VERSION, extension);
    char *path = cache_get_path(cache, name);
    free(name);
    return path;
}

char *cache_get_entry_path(const struct cache *cache, const struct identity *id, uint64_t hash)
{
    return format_path(cache, id, hash, INDEX_EXTENSION);
}

char *cache_get_link_path(const struct cache *cache, const struct identity *id, uint64_t hash)
{
    return format_path(cache, id, hash, ".link");
}

char *cache_get_split_list_path(const char *entry)
{
    return STRING_JOIN(entry, SPLIT_LIST_SUFFIX);
}

/* The access time is set by hand, as most mounts update it once a day or never. The modification
 * time must stay, or other processes would think that the entry was written over. */
bool cache_touch(const char *entry)
{
    struct timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    return utimensat(AT_FDCWD, entry, times, 0) == 0 || errno == EROFS;
}

struct cache_lock cache_lock_hash(const struct cache *cache, uint64_t hash, double timeout_seconds)
{
    return cache_lock_acquire(cache_open_file(cache, "lock"), (off_t)(hash % TOTAL_SIZE_LOCK),
                              timeout_seconds);
}

static int compare_last_use(const void *left, const void *right)
{
    struct timespec a = ((const struct cache_entry *)left)->last_use,
                    b = ((const struct cache_entry *)right)->last_use;
    return a.tv_sec != b.tv_sec ? COMPARE(b.tv_sec, a.tv_sec) : COMPARE(b.tv_nsec, a.tv_nsec);
}

/* Returns the total size of the entries that remain. Going a tenth below the size limit leaves room
 * for many additions before the next scan, so an addition takes amortized constant time. */
static uint64_t evict_entries(const struct cache *cache, DIR *directory)
{
    int fd = dirfd(directory);
    VECTOR(struct cache_entry) entries = {};
    uint64_t total = 0;
    struct stat status;
    for (const struct dirent *file; fd >= 0 && (file = readdir(directory));) {
        if (fnmatch("*" INDEX_EXTENSION "*", file->d_name, 0) != 0 ||
            fnmatch("*" SPLIT_LIST_SUFFIX, file->d_name, 0) == 0 ||
            fstatat(fd, file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        VECTOR_PUSH(&entries, (struct cache_entry){string_copy(file->d_name), status.st_atim,
                                                   (uint64_t)status.st_size});
        total += (uint64_t)status.st_size;
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_last_use);
    uint64_t target =
        total > cache->size_limit ? cache->size_limit - (cache->size_limit / 10) : total;
    for (size_t i = entries.count; i-- > 0;) {
        const struct cache_entry *entry = &entries.items[i];
        if (total > (i ? target : cache->size_limit)) {
            char *split_list = cache_get_split_list_path(entry->name);
            unlinkat(fd, entry->name, 0);
            unlinkat(fd, split_list, 0);
            free(split_list);
            total -= entry->size;
        }
        free(entry->name);
    }
    VECTOR_FREE(&entries);
    return total;
}

static void remove_dangling_links(DIR *directory)
{
    int fd = dirfd(directory);
    rewinddir(directory);
    for (const struct dirent *file; fd >= 0 && (file = readdir(directory));)
        if (faccessat(fd, file->d_name, F_OK, 0) != 0 && errno == ENOENT)
            unlinkat(fd, file->d_name, 0);
}

/* The lock file holds the total size of the entries. An entry that is replaced or deleted leaves it
 * too high, which only makes the next scan come earlier. */
static void account_entry(const struct cache *cache, uint64_t size)
{
    struct cache_lock lock = cache_lock_acquire(cache_open_file(cache, "lock"), TOTAL_SIZE_LOCK,
                                                CACHE_LOCK_TIMEOUT_SECONDS);
    int fd = lock.fd;
    uint64_t total = 0;
    bool fits = fd >= 0 && pread(fd, &total, sizeof total, 0) == sizeof total &&
                total <= cache->size_limit - size;
    total += size;
    DIR *directory = fits ? nullptr : opendir(cache->directory);
    if (directory) {
        total = evict_entries(cache, directory);
        remove_dangling_links(directory);
        closedir(directory);
    }
    if (fd >= 0)
        (void)!pwrite(fd, &total, sizeof total, 0);
    cache_lock_release(&lock);
}

static bool write_file(const char *path, const byte_vector *content)
{
    struct error ignored = {};
    struct atomic_file file;
    bool written = atomic_file_create(path, nullptr, S_IRUSR | S_IWUSR, &ignored, &file) &&
                   atomic_file_write(&file, content->items, content->count, &ignored) &&
                   atomic_file_commit(&file, &ignored);
    atomic_file_close(&file);
    return written;
}

bool cache_store(const struct cache *cache, const char *entry, const byte_vector *index,
                 const byte_vector *split_list)
{
    if (index->count > cache->size_limit)
        return false;
    /* The list comes last: until then, the old one rejects whichever entry is there. */
    char *list_path = cache_get_split_list_path(entry);
    bool written = write_file(entry, index);
    if (written && split_list->count)
        write_file(list_path, split_list);
    free(list_path);
    if (written)
        account_entry(cache, index->count);
    return written;
}

void cache_set_link(const char *link, const char *entry)
{
    unlink(link);
    (void)!symlink(path_get_name(entry), link);
}

char *cache_read_link(const struct cache *cache, const char *link)
{
    char name[NAME_MAX + 1] = "";
    return readlink(link, name, sizeof name - 1) > 0 ? cache_get_path(cache, name) : nullptr;
}
