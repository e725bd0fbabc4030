/* A source of debug information. Each defines one `struct extractor`, and `extractors` in
 * extractor.c lists them in order of preference. */
#ifndef SYMDEX_CONVERT_EXTRACT_EXTRACTOR_H
#define SYMDEX_CONVERT_EXTRACT_EXTRACTOR_H

#include "convert/model/model.h"

struct extractor_input {
    const struct object_file *file; /* has the debug information: the binary or its debug file */
    struct background_task read_symbols;    /* builds the model's symbol map */
    const struct unit_selection *selection; /* for a partial conversion of DWARF; else nullptr */
    /* Empty. What it holds when `read_symbols` runs names the code that has no symbol. */
    struct object_symbols *function_symbols;
};

struct extractor {
    bool (*is_present)(const struct object_file *file);

    /* The stored bytes that it will pass to conversion_advance. `*work_size` is about how many
     * bytes it will process, which decides how many threads are worth starting. */
    uint64_t (*estimate_size)(const struct object_file *file, uint64_t *work_size);

    size_t state_size; /* of the memory, zero at first, that the next operations get */

    /* Runs `read_symbols`, adds its functions to the model, calls model_verify_functions, adds its
     * line tables and sequences, and calls model_resolve. Failures go to the conversion. */
    void (*extract)(void *state, struct model *model, const struct extractor_input *input);

    /* Runs once the paths are known. May be nullptr. */
    void (*check_paths)(void *state);

    /* Runs after the names are read, and also if the scope aborts: then it must free no memory.
     * May be nullptr. */
    void (*close_files)(void *state);
    void (*free_state)(void *state); /* may be nullptr */
};

extern const struct extractor dwarf_extractor, gsym_extractor, go_extractor;

/* The first extractor whose debug information is in `file`, or nullptr. */
const struct extractor *find_extractor(const struct object_file *file);

#endif
