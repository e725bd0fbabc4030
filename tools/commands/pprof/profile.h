/* A decoded pprof profile. Its messages are in an arena, which bounds their memory. */
#ifndef SYMDEX_TOOLS_COMMANDS_PPROF_PROFILE_H
#define SYMDEX_TOOLS_COMMANDS_PPROF_PROFILE_H

#include "format/support/error.h"
#include "format/support/intern_table.h"

#include <pprof.pb-c.h>

enum {
    PROFILE_SIZE_LIMIT = 256 << 20, /* of the input, as stored and as decompressed */
    PROFILE_MEMORY_LIMIT = 1 << 30, /* of its messages, with those that symbolization adds */
};

/* Start from `= {.path = ...}`. */
struct profile {
    const char *path; /* for messages */
    Pprof__Profile *message;
    /* Each maps an ID to the index of its message. */
    struct intern_table mapping_ids, location_ids, function_ids;
    /* The arena. */
    VECTOR(void *) blocks;
    char *free_space;
    size_t free_size, allocated_size;
    bool is_over_limit;
};

/* Decodes an uncompressed profile, and checks the IDs and indexes that symbolization follows. */
bool profile_decode(struct profile *profile, const byte_vector *bytes, struct error *error);
void profile_encode(const struct profile *profile, byte_vector *bytes);
void profile_deinit(struct profile *profile);

/* Memory that lasts until profile_deinit. It always succeeds, but sets `is_over_limit`. */
void *profile_allocate(struct profile *profile, size_t size);

/* Fails if `is_over_limit` is set. */
bool profile_check_memory(const struct profile *profile, struct error *error);

/* A terminated copy of at most `size_max` bytes of the string at `string_index`, to be freed. */
char *profile_copy_string(const struct profile *profile, uint64_t string_index, size_t size_max);

#endif
