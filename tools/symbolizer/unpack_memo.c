#include "tools/symbolizer/unpack_memo.h"

#include "convert/container/container.h"
#include "format/index/sidecar.h"
#include "format/support/text.h"
#include "query/locate/confirm.h"
#include "tools/symbolizer/cache_key.h"

#include <limits.h>
#include <unistd.h>
#include <xxhash.h>

#define MEMO_FILE_NAME "unpacked"

enum { SLOT_COUNT = 1024, SEGMENTS_MAX = 16, INDEX_PATH_SIZE = 1024 };

struct unpack_record {
    struct fingerprint fingerprint;
    struct object_segment segments[SEGMENTS_MAX];
    uint8_t segment_count;
    bool debug_only, is_cache_entry;
    char index_path[INDEX_PATH_SIZE];
};

/* `check` covers the key and the record, so a torn write is a miss, and no lock is needed. */
struct unpack_slot {
    uint64_t check;
    struct unpack_record record;
};

static uint64_t compute_check(const struct unpack_slot *slot, uint64_t key)
{
    return XXH3_64bits_withSeed(&slot->record, sizeof slot->record, key);
}

static off_t get_slot_offset(uint64_t key)
{
    return (off_t)(key % SLOT_COUNT * sizeof(struct unpack_slot));
}

uint64_t unpack_memo_compute_key(struct cache *cache, const char *path,
                                 const struct resolve_options *options)
{
    struct stat status;
    int fd = cache_open(cache) ? container_open_file(path, &(struct error){}, &status) : -1;
    if (fd < 0)
        return 0;
    close(fd);
    if (!is_timestamp_settled(status.st_ctim))
        return 0;
    uint64_t key = hash_stat(&status) + CONVERTER_VERSION;
    char *sidecar = STRING_JOIN(path, INDEX_EXTENSION);
    if (stat(sidecar, &status) == 0)
        key = XXH3_64bits_withSeed(&key, sizeof key, hash_stat(&status));
    free(sidecar);
    const char *fields[] = {path,         options->arch,       options->debug_directories,
                            options->dwp, options->debug_file, getenv("SYMDEX_PATH")};
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        key = XXH3_64bits_withSeed(fields[i], fields[i] ? strlen(fields[i]) : 0, key);
    return key;
}

static bool confirm_record(symdex *index, struct unpack_record *record)
{
    const symdex_info *info = symdex_get_info(index);
    const struct object_file binary = {.debug_only = record->debug_only,
                                       .segments = record->segments,
                                       .segment_count = record->segment_count};
    struct fingerprint recorded;
    return index_get_detail_rank(info->detail, info->missing) == DETAIL_RANK_FULL &&
           index_read_fingerprint(index, &recorded) == SYMDEX_OK &&
           !fingerprint_find_mismatch(&recorded, &record->fingerprint) &&
           index_adopt_segments(index, &binary);
}

struct module *unpack_memo_open(struct symbolizer *symbolizer, uint64_t key)
{
    int fd = key ? cache_open_file(&symbolizer->cache, MEMO_FILE_NAME) : -1;
    if (fd < 0)
        return nullptr;
    struct unpack_slot slot;
    bool is_hit = pread(fd, &slot, sizeof slot, get_slot_offset(key)) == sizeof slot &&
                  slot.check == compute_check(&slot, key);
    close(fd);
    if (!is_hit || (slot.record.is_cache_entry && !cache_touch(slot.record.index_path)))
        return nullptr;
    const symdex_options options = {.size = sizeof options};
    struct module *module =
        module_open_file(&symbolizer->modules, slot.record.index_path, nullptr, &options, nullptr);
    if (module && confirm_record(module->index, &slot.record)) {
        module->is_cache_entry = slot.record.is_cache_entry;
        return module;
    }
    module_close(module);
    return nullptr;
}

void unpack_memo_record(const struct cache *cache, uint64_t key, const struct object_file *binary,
                        const struct fingerprint *fingerprint, const char *index_path,
                        bool is_cache_entry)
{
    char real_path[PATH_MAX];
    if (!key || binary->segment_count > SEGMENTS_MAX || !realpath(index_path, real_path) ||
        strlen(real_path) >= INDEX_PATH_SIZE)
        return;
    struct unpack_slot slot = {};
    slot.record.fingerprint = *fingerprint;
    for (size_t i = 0; i < binary->segment_count; i++)
        slot.record.segments[slot.record.segment_count++] = binary->segments[i];
    slot.record.debug_only = binary->debug_only;
    slot.record.is_cache_entry = is_cache_entry;
    memcpy(slot.record.index_path, real_path, strlen(real_path) + 1);
    slot.check = compute_check(&slot, key);
    int fd = cache_open_file(cache, MEMO_FILE_NAME);
    if (fd < 0)
        return;
    (void)!pwrite(fd, &slot, sizeof slot, get_slot_offset(key));
    close(fd);
}
