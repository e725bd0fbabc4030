#include "tools/symbolizer/cache_key.h"

#include "convert/container/container.h"
#include "convert/debug_files/debug_files.h"
#include "convert/extract/extractor.h"
#include "format/support/parallel.h"
#include "format/support/text.h"
#include "format/support/vector.h"
#include "tools/symbolizer/cache.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    READ_SIZE = 1 << 16,
    TASK_SIZE = 16 << 20,
    MEMOIZED_SIZE_MIN = 128 << 10, /* a smaller file is hashed as fast as its hash is looked up */
    BUCKET_COUNT = 4096,
    BUCKET_SIZE = 8,
    COARSEST_TIMESTAMP_SECONDS = 2, /* FAT's */
};

static uint64_t combine_hashes(uint64_t seed, uint64_t hash)
{
    return XXH3_64bits_withSeed(&hash, sizeof hash, seed);
}

uint64_t hash_stat(const struct stat *status)
{
    const uint64_t fields[] = {
        status->st_dev,
        status->st_ino,
        (uint64_t)status->st_size,
        (uint64_t)status->st_mtim.tv_sec,
        (uint64_t)status->st_mtim.tv_nsec,
        (uint64_t)status->st_ctim.tv_sec,
        (uint64_t)status->st_ctim.tv_nsec,
    };
    return XXH3_64bits(fields, sizeof fields);
}

bool is_timestamp_settled(struct timespec changed)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (changed.tv_nsec == 0)
        changed.tv_sec += COARSEST_TIMESTAMP_SECONDS;
    return changed.tv_sec != now.tv_sec ? changed.tv_sec < now.tv_sec
                                        : changed.tv_nsec < now.tv_nsec;
}

/* ---- Hashing a file ---- */

struct hash_job {
    const struct object_file *file;
    struct error error;
    _Atomic uint64_t sum;
};

static void hash_task_range(void *context, size_t task)
{
    struct hash_job *job = context;
    uint8_t block[READ_SIZE];
    uint64_t start = (uint64_t)task * TASK_SIZE, end = MIN(start + TASK_SIZE, job->file->size);
    for (uint64_t offset = start; offset < end; offset += sizeof block) {
        size_t size = (size_t)MIN(end - offset, sizeof block);
        if (!object_file_read(job->file, offset, size, &job->error, block))
            return;
        job->sum += combine_hashes(offset, XXH3_64bits(block, size));
    }
}

static bool hash_content(const struct object_file *file, uint64_t *hash)
{
    struct hash_job job = {.file = file};
    size_t task_count = (size_t)((file->size + TASK_SIZE - 1) / TASK_SIZE);
    parallel_for(task_count > 1 ? convert_get_default_jobs() : 1, task_count, hash_task_range,
                 &job);
    *hash = job.sum;
    return !error_is_set(&job.error);
}

/* A slot of the memo, a hash table of fixed size in one file. `check` covers both the file's `stat`
 * data and `content_hash`, so a torn write is a miss, and no lock is needed. */
struct memo_slot {
    uint64_t check, content_hash;
};

static bool hash_content_memoized(const struct object_file *file, const struct stat *status,
                                  int memo_fd, uint64_t *hash)
{
    uint64_t memo_key = combine_hashes(hash_stat(status), file->offset);
    if (file->is_unpacked) /* the members of a ZIP archive share its `stat` data */
        memo_key = XXH3_64bits_withSeed(file->path, strlen(file->path), memo_key);
    struct memo_slot bucket[BUCKET_SIZE] = {};
    size_t bucket_offset = (size_t)(memo_key % BUCKET_COUNT) * sizeof bucket;
    (void)!pread(memo_fd, bucket, sizeof bucket, (off_t)bucket_offset);
    size_t victim = (size_t)(memo_key / BUCKET_COUNT % BUCKET_SIZE);
    for (size_t i = 0; i < BUCKET_SIZE; i++) {
        *hash = bucket[i].content_hash;
        if (bucket[i].check == combine_hashes(memo_key, *hash))
            return true;
        if (bucket[i].check == 0)
            victim = i;
    }
    bool settled = is_timestamp_settled(status->st_ctim);
    if (!hash_content(file, hash))
        return false;
    struct memo_slot slot = {combine_hashes(memo_key, *hash), *hash};
    if (settled)
        (void)!pwrite(memo_fd, &slot, sizeof slot, (off_t)(bucket_offset + (victim * sizeof slot)));
    return true;
}

/* ---- Keys ---- */

static void add_input(const struct cache *cache, struct cache_key *key,
                      const struct object_file *file)
{
    struct stat status;
    key->valid = key->valid && object_file_get_status(file, &status);
    if (!key->valid)
        return;
    uint64_t hash = 0;
    int memo_fd = file->size < MEMOIZED_SIZE_MIN ? -1 : cache_open_file(cache, "hashes");
    if (memo_fd < 0) {
        key->valid = hash_content(file, &hash);
    } else {
        key->valid = hash_content_memoized(file, &status, memo_fd, &hash);
        close(memo_fd);
    }
    key->hash = combine_hashes(key->hash, hash);
    key->inputs[key->input_count].path = string_copy(file->path);
    key->inputs[key->input_count++].stat_hash = hash_stat(&status);
}

static void add_supplement(const struct cache *cache, struct cache_key *key,
                           const struct object_file *dwarf_file,
                           const struct convert_options *options)
{
    struct error ignored = {};
    struct identity id;
    struct object_file supplement;
    enum debug_file_status result =
        debug_files_find_supplement(dwarf_file, options, &ignored, &id, &supplement);
    key->state = result == DEBUG_FILE_MISSING ? DWARF_WITHOUT_SUPPLEMENT : DWARF_COMPLETE;
    if (result == DEBUG_FILE_FOUND) {
        add_input(cache, key, &supplement);
        object_file_close(&supplement);
    }
}

uint64_t hash_real_path(const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        path = real;
    return XXH3_64bits(path, strlen(path));
}

void cache_key_init(struct cache_key *key, struct cache *cache, const struct object_file *binary,
                    const struct convert_options *options)
{
    *key =
        (struct cache_key){.valid = cache_open(cache), .path_hash = hash_real_path(binary->path)};
    struct object_file debug_file;
    bool separate = debug_files_locate_separate(binary, options, &debug_file);
    const struct object_file *dwarf_file = separate ? &debug_file : binary;
    if (object_file_has_dwarf(dwarf_file)) {
        add_input(cache, key, binary);
        if (separate)
            add_input(cache, key, &debug_file);
        key->dwarf_hash = key->hash;
        add_supplement(cache, key, dwarf_file, options);
        key->split_hash = combine_hashes(combine_hashes(key->hash, key->path_hash),
                                         options->dwp ? hash_real_path(options->dwp) : 0);
    }
    if (separate)
        object_file_close(&debug_file);
}

bool cache_key_init_substituted(struct cache_key *key, struct cache *cache,
                                const struct object_file *binary,
                                const struct convert_options *options)
{
    *key = (struct cache_key){.valid = cache_open(cache), .is_substituted = true};
    struct error ignored = {};
    struct object_file debug_file;
    bool separate =
        debug_files_find_separate(binary, options, &ignored, &debug_file) == DEBUG_FILE_FOUND;
    bool has_substitute = (separate && find_extractor(&debug_file)) || find_extractor(binary);
    if (has_substitute)
        add_input(cache, key, binary);
    if (has_substitute && separate)
        add_input(cache, key, &debug_file);
    if (separate)
        object_file_close(&debug_file);
    return has_substitute;
}

void cache_key_free(struct cache_key *key)
{
    for (size_t i = 0; i < key->input_count; i++)
        free(key->inputs[i].path);
}

bool cache_key_is_current(const struct cache_key *key)
{
    for (size_t i = 0; i < key->input_count; i++) {
        struct error ignored = {};
        struct stat status;
        int fd = container_open_file(key->inputs[i].path, &ignored, &status);
        if (fd < 0)
            return false;
        close(fd);
        if (hash_stat(&status) != key->inputs[i].stat_hash)
            return false;
    }
    return true;
}

/* ---- Lists of split DWARF files: each record is a `stat` hash in hex, a path and a zero byte ----
 */

bool split_list_append(FILE *list, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    char directory[PATH_MAX] = "";
    return (*path == '/' || getcwd(directory, sizeof directory)) &&
           fprintf(list, "%016" PRIx64 "%s%s%s%c", hash_stat(&status), directory,
                   *directory ? "/" : "", path, '\0') > 0;
}

bool split_list_is_current(const char *list_path)
{
    FILE *list = fopen(list_path, "re");
    if (!list)
        return false;
    char *record = nullptr;
    size_t capacity = 0;
    bool current = true;
    while (current && getdelim(&record, &capacity, '\0', list) > 0) {
        char *path;
        uint64_t stat_hash = strtoull(record, &path, 16);
        struct stat status;
        current = *path == '/' &&
                  (stat(path, &status) == 0 ? hash_stat(&status) == stat_hash : errno == ENOENT);
    }
    current = current && feof(list);
    free(record);
    fclose(list);
    return current;
}
