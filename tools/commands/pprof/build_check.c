#include "tools/commands/pprof/build_check.h"

#include "convert/container/container.h"
#include "tools/symbolizer/call_site.h"
#include "tools/symbolizer/candidate_list.h"

enum {
    CHECKED_SAMPLES_MAX = 4096,
    CHECKED_SAMPLE_SIZE_MAX = 64 << 10,
    CHECKED_CALLERS_MAX = 64,
    CHECKED_SOURCE_ADDRESSES_MAX = 4096,
    MISMATCHES_MIN = 2, /* a single one may be the PC that a signal interrupted */
};

static void mark_callers(struct build_check *check)
{
    const Pprof__Profile *message = check->profile->message;
    check->is_caller = ALLOCATE_ZEROED(bool, message->n_locations);
    for (size_t i = 0; i < message->n_samples; i += message->n_samples / CHECKED_SAMPLES_MAX + 1) {
        ProtobufCBinaryData bytes = message->samples[i];
        Pprof__Sample *sample = bytes.len > 0 && bytes.len <= CHECKED_SAMPLE_SIZE_MAX
                                    ? pprof__sample__unpack(nullptr, bytes.len, bytes.data)
                                    : nullptr;
        for (size_t depth = 1; sample && depth < sample->n_location_ids; depth++) {
            uint32_t link =
                intern_table_find_u64(&check->profile->location_ids, sample->location_ids[depth]);
            if (link)
                check->is_caller[link - 1] = true;
        }
        pprof__sample__free_unpacked(sample, nullptr);
    }
}

/* Most profilers record a return address minus one. The format allows any byte of the call. */
static enum call_kind classify_caller(const struct object_file *binary, uint64_t address)
{
    static const uint8_t return_distances[] = {1, 0, 4, 5};
    for (size_t i = 0; i < ARRAY_SIZE(return_distances); i++) {
        uint64_t target;
        enum call_kind kind = call_site_decode(binary, address + return_distances[i], &target);
        if (kind != CALL_NONE && kind != CALL_OUTSIDE_CODE)
            return kind;
    }
    return CALL_NONE;
}

static bool is_newer_than_profile(const struct build_check *check, const char *path)
{
    return check->profile_time.tv_sec && file_is_newer(path, check->profile_time);
}

/* An edit that only moves lines changes no code. `strip` and `cp` also make a binary newer than the
 * profile, but not its sources. */
static bool is_any_source_newer(const struct build_check *check, struct module *module,
                                const u64_vector *addresses)
{
    struct frames frames = {};
    bool is_newer = false;
    size_t stride = addresses->count / CHECKED_SOURCE_ADDRESSES_MAX + 1;
    for (size_t i = 0; i < addresses->count && !is_newer; i += stride) {
        module_lookup_frames(module, addresses->items[i], 0, &frames);
        for (size_t depth = 0; depth < frames.count; depth++)
            is_newer |= is_newer_than_profile(check, frames.items[depth].file);
    }
    frames_deinit(&frames);
    return is_newer;
}

bool build_check_binary(struct build_check *check, const struct module_address *binary,
                        const uint32_t *location_indexes, const u64_vector *addresses,
                        struct error *error)
{
    struct object_file object;
    if (!container_open_object(binary->file, symdex_get_info(binary->index)->arch,
                               &(struct error){}, &object))
        return true; /* an index has no code to test */
    if (!check->is_caller)
        mark_callers(check);
    size_t match_count = 0, mismatch_count = 0;
    for (size_t i = 0, checked = 0; i < addresses->count && checked < CHECKED_CALLERS_MAX; i++) {
        if (!check->is_caller[location_indexes[i]])
            continue;
        enum call_kind kind = classify_caller(&object, addresses->items[i]);
        match_count += kind == CALL_DIRECT || kind == CALL_INDIRECT;
        mismatch_count += kind == CALL_NONE;
        checked++;
    }
    object_file_close(&object);
    if (mismatch_count >= MISMATCHES_MIN && mismatch_count > match_count)
        return error_set(error, ERROR_MISMATCH,
                         "%s is another build: %zu of %zu callers are not at a call instruction",
                         binary->file, mismatch_count, mismatch_count + match_count);
    if (!binary->is_found_by_path || !is_newer_than_profile(check, binary->file))
        return true;
    bool has_newer_source = is_any_source_newer(check, binary->module, addresses);
    return (match_count > mismatch_count && !has_newer_source) ||
           error_set(error, ERROR_MISMATCH,
                     "%s %s newer than the profile, which has no build ID for it; name the build "
                     "that was profiled with -e",
                     binary->file, has_newer_source ? "and its sources are" : "is");
}
