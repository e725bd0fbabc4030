/* Adds functions and their strings to a profile, each once. Existing IDs and indexes stay. */
#ifndef SYMDEX_TOOLS_COMMANDS_PPROF_FUNCTION_TABLE_H
#define SYMDEX_TOOLS_COMMANDS_PPROF_FUNCTION_TABLE_H

#include "query/symdex.h"
#include "tools/commands/pprof/profile.h"
#include "tools/support/output.h"
#include "tools/symbolizer/demangle.h"

struct function_table {
    struct profile *profile;
    struct demangler *demangler; /* nullptr to keep linkage names */
    VECTOR(ProtobufCBinaryData) strings;
    VECTOR(Pprof__Function *) functions;
    uint64_t last_id;
    struct output escaped;
    /* Three maps: each is a set of keys, and the value of each key. */
    struct intern_table string_keys, function_keys, frame_keys;
    u64_vector string_indexes, function_ids, frame_function_ids;
};

void function_table_init(struct function_table *table, struct profile *profile, bool demangles);

/* Stores the additions in the profile, and frees the table. */
void function_table_finish(struct function_table *table);

/* Returns the ID of the function of `frame`. As in pprof, its path is that of the frame's line. */
uint64_t function_table_add_frame(struct function_table *table, const symdex_frame *frame);

/* Frames are cached by the addresses of their strings, so call this before their index closes. */
void function_table_clear_frames(struct function_table *table);

#endif
