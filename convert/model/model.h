/*
 * The address model: what the index will say, independent of where the debug information came from.
 *
 *     an extractor adds records (record_batch.h)    in any order, on any thread
 *     model_verify_functions (liveness.h)           once the functions and symbols are in
 *     model_resolve (resolve.h)                     merges them by address into slices
 *     paths.h, names.h                              number the strings by their content
 *
 * Bulk data is packed in sorters and spill buffers. What stays in memory is a few dozen bytes for
 * each symbol and each distinct declaration. IDs depend on the threads' timing, and no byte of an
 * index depends on them: overlaps are settled by priorities that come from offsets in the input.
 */
#ifndef SYMDEX_CONVERT_MODEL_MODEL_H
#define SYMDEX_CONVERT_MODEL_MODEL_H

#include "convert/model/records.h"
#include "convert/model/slice.h"
#include "convert/model/source_files.h"
#include "convert/model/string_resolver.h"
#include "convert/model/symbol_map.h"
#include "convert/symtab/address_layout.h"
#include "format/support/sorter.h"

/* A function in the source, with every reference followed. */
struct declaration {
    string_ref linkage_name, name;
    uint32_t file_id, line;
};

/* A function that ICF may have merged with others, whose symbols then start at its address. */
struct folded_function {
    uint64_t address;
    uint32_t declaration_id;
};

/* The declaration of the variable at a symbol. */
struct symbol_location {
    uint32_t symbol_index, file_id, line;
};

/* An address that a partial conversion is for, and the sequence that model_resolve found there. */
struct address_probe {
    uint64_t address;
    uint64_t sequence_start, sequence_end; /* equal if there is none */
    uint64_t own_priority; /* of the function of its own unit that it starts in; or 0 */
};

struct model {
    struct conversion *conversion;
    const struct object_file *binary;
    const struct address_layout *layout;
    struct symbol_map *symbol_map;       /* not to be read before model_verify_functions */
    VECTOR(struct address_probe) probes; /* by address; if there are any, only they matter */

    /* Filled by the extractor. */
    struct string_store strings;
    struct string_resolver resolver;
    struct source_files source_files;
    struct sorter functions, unverified_functions, sequences, variables;
    /* Completes a declaration that has a continuation. It is called on one thread. */
    void (*complete_declaration)(void *context, struct unit_declaration *declaration,
                                 bool is_function);
    void *extractor_context;
    pthread_mutex_t batch_mutex;
    struct record_batch *idle_batches;
    _Atomic uint64_t repeated_call_count; /* see model_charge_repeated_calls */

    /* Filled by model_verify_functions. */
    struct intern_table dead_ranges;    /* of unverified functions that are not live */
    struct intern_table overlay_starts; /* the table and address of each function in an overlay */

    /* Filled by model_resolve. */
    VECTOR(struct slice) slices;
    struct intern_table declarations; /* by ID */
    VECTOR(struct folded_function) folded_functions;
    VECTOR(struct symbol_location) symbol_locations; /* by symbol index */
    struct {
        uint32_t table, file;
    } unknown_file; /* one that a record names and its line table lacks; else zeros */
};

void model_init(struct model *model, struct conversion *conversion,
                const struct object_file *binary, const struct address_layout *layout,
                struct symbol_map *symbol_map);
void model_free(struct model *model);

static inline unsigned model_get_detail(const struct model *model)
{
    return model->conversion->options->detail;
}

static inline const struct declaration *model_get_declaration(const struct model *model,
                                                              uint32_t id)
{
    return intern_table_get_key(&model->declarations, id, sizeof(struct declaration));
}

/* Whether [start, end) matters: it has a probe, or there are none. */
bool model_needs_range(const struct model *model, uint64_t start, uint64_t end);

/* Unpacks a declaration, and has the extractor complete it. */
struct unit_declaration model_unpack_declaration(struct model *model, struct cursor *at,
                                                 bool is_function);

/* An index holds a function's inlined calls again in each of its address ranges, so a deep chain in
 * many ranges would make a huge index of a small input. This counts the copies past what ordinary
 * functions have, and fails the conversion at the limit. Returns whether to go on. */
bool model_charge_repeated_calls(struct model *model, uint64_t count);
enum { CALL_COPIES_FACTOR = 4 };

#endif
