#include "tools/commands/pprof/profile.h"

#include "format/support/text.h"

#include <inttypes.h>

enum { ARENA_BLOCK_SIZE = 1 << 20, ARENA_ALIGNMENT = 8 };

void *profile_allocate(struct profile *profile, size_t size)
{
    size = (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    profile->allocated_size += size;
    profile->is_over_limit |= profile->allocated_size > PROFILE_MEMORY_LIMIT;
    if (size >= profile->free_size) {
        profile->free_size = MAX(size, ARENA_BLOCK_SIZE);
        profile->free_space = memory_allocate(profile->free_size);
        VECTOR_PUSH(&profile->blocks, profile->free_space);
    }
    profile->free_space += size;
    profile->free_size -= size;
    return profile->free_space - size;
}

/* Two bytes of input can decode to a hundred, so the size of the input bounds nothing. */
static void *allocate_for_decoder(void *context, size_t size)
{
    struct profile *profile = context;
    profile->is_over_limit |= size > PROFILE_MEMORY_LIMIT - profile->allocated_size;
    return profile->is_over_limit ? nullptr : profile_allocate(profile, size);
}

static void free_for_decoder(void *, void *)
{
}

bool profile_check_memory(const struct profile *profile, struct error *error)
{
    return !profile->is_over_limit ||
           error_set(error, ERROR_LIMIT, "%s: its decoded messages exceed the limit of %d MiB",
                     profile->path, PROFILE_MEMORY_LIMIT >> 20);
}

static bool add_id(const struct profile *profile, struct intern_table *ids, const char *kind,
                   uint64_t id, struct error *error)
{
    uint32_t expected = ids->count;
    if (id == 0)
        return error_set(error, ERROR_MALFORMED, "%s: a %s has the reserved ID 0", profile->path,
                         kind);
    return intern_table_add_u64(ids, id) == expected ||
           error_set(error, ERROR_MALFORMED, "%s: two %ss have the ID %" PRIu64, profile->path,
                     kind, id);
}

static bool check_reference(const struct profile *profile, const struct intern_table *ids,
                            const char *kind, uint64_t id, struct error *error)
{
    return id == 0 || intern_table_find_u64(ids, id) ||
           error_set(error, ERROR_MALFORMED,
                     "%s: a location refers to %s %" PRIu64 ", which does not exist", profile->path,
                     kind, id);
}

static bool check_string_index(const struct profile *profile, uint64_t string_index,
                               struct error *error)
{
    return string_index < profile->message->n_strings ||
           error_set(error, ERROR_MALFORMED,
                     "%s: string index %" PRIu64 " is past the string table, which has %zu entries",
                     profile->path, string_index, profile->message->n_strings);
}

static bool index_location(struct profile *profile, const Pprof__Location *location,
                           struct error *error)
{
    bool ok =
        add_id(profile, &profile->location_ids, "location", location->id, error) &&
        check_reference(profile, &profile->mapping_ids, "mapping", location->mapping_id, error);
    for (size_t i = 0; ok && i < location->n_lines; i++)
        ok = check_reference(profile, &profile->function_ids, "function",
                             location->lines[i]->function_id, error);
    return ok;
}

static bool index_messages(struct profile *profile, struct error *error)
{
    const Pprof__Profile *message = profile->message;
    bool ok = true;
    for (size_t i = 0; ok && i < message->n_mappings; i++) {
        const Pprof__Mapping *mapping = message->mappings[i];
        ok = add_id(profile, &profile->mapping_ids, "mapping", mapping->id, error) &&
             check_string_index(profile, MAX(mapping->path_index, mapping->build_id_index), error);
    }
    for (size_t i = 0; ok && i < message->n_functions; i++) {
        const Pprof__Function *function = message->functions[i];
        uint64_t name_index = MAX(function->name_index, function->system_name_index);
        ok = add_id(profile, &profile->function_ids, "function", function->id, error) &&
             check_string_index(profile, MAX(name_index, function->path_index), error);
    }
    for (size_t i = 0; ok && i < message->n_locations; i++)
        ok = index_location(profile, message->locations[i], error);
    return ok;
}

bool profile_decode(struct profile *profile, const byte_vector *bytes, struct error *error)
{
    if (bytes->count == 0)
        return error_set(error, ERROR_WRONG_FORMAT, "%s is empty", profile->path);
    ProtobufCAllocator allocator = {allocate_for_decoder, free_for_decoder, profile};
    /* Field number 0 is invalid, but protobuf-c takes it. A gperftools CPU profile starts so. */
    if (bytes->items[0] != 0)
        profile->message = pprof__profile__unpack(&allocator, bytes->count, bytes->items);
    if (!profile_check_memory(profile, error))
        return false;
    if (!profile->message || profile->message->n_strings == 0 || profile->message->strings[0].len)
        return error_set(error, ERROR_WRONG_FORMAT,
                         "%s is not a complete profile in pprof's protobuf format; convert a "
                         "gperftools or text profile with `pprof -proto -symbolize=none`",
                         profile->path);
    return index_messages(profile, error);
}

void profile_encode(const struct profile *profile, byte_vector *bytes)
{
    size_t size = pprof__profile__get_packed_size(profile->message);
    uint8_t *destination = VECTOR_RESERVE(bytes, size);
    bytes->count += pprof__profile__pack(profile->message, destination);
}

char *profile_copy_string(const struct profile *profile, uint64_t string_index, size_t size_max)
{
    ProtobufCBinaryData string = profile->message->strings[string_index];
    return string_copy_prefix(string.len ? (const char *)string.data : "",
                              MIN(string.len, size_max));
}

void profile_deinit(struct profile *profile)
{
    VECTOR_FOR_EACH (block, &profile->blocks)
        memory_free(*block);
    VECTOR_FREE(&profile->blocks);
    intern_table_free(&profile->mapping_ids);
    intern_table_free(&profile->location_ids);
    intern_table_free(&profile->function_ids);
}
