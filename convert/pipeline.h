/* The steps that a full and a partial conversion share. All run inside the pipeline's scope. */
#ifndef SYMDEX_CONVERT_PIPELINE_H
#define SYMDEX_CONVERT_PIPELINE_H

#include "convert/extract/extractor.h"
#include "format/index/index_builder.h"

struct pipeline {
    struct scope scope;
    struct spill_pool spill_pool;
    struct conversion conversion;

    const struct object_file *binary;
    struct object_file debug_file;       /* its `fd` is -1 if there is no separate one */
    const struct extractor *extractor;   /* nullptr if there is no debug information */
    const struct object_file *info_file; /* the one of those two that has it */
    struct address_layout layout;
    struct symbol_map symbol_map;
    struct object_symbols function_symbols; /* see extractor_input */
    bool has_symbols;                       /* the symbol map is built */
};

/* Call this outside any scope, and close the pipeline even after a failure. `error` receives what
 * aborts the scope, and is the conversion's at first. */
bool pipeline_open(struct pipeline *pipeline, const struct object_file *binary,
                   const struct convert_options *options, struct error *error,
                   struct convert_report *report);
void pipeline_close(struct pipeline *pipeline);

/* Finds the debug information, lays the addresses out, and chooses the number of threads. */
bool pipeline_find_inputs(struct pipeline *pipeline);

/* A background task whose context is the pipeline. It builds the symbol map unless that is built.
 */
void pipeline_read_symbols(void *pipeline);

struct pipeline_attempt {
    const struct unit_selection *selection; /* for a partial conversion, as are the next two */
    struct address_probe *probes;
    size_t probe_count;
    /* Runs once the model is complete. Returns false if it is not worth writing. */
    bool (*accept_model)(void *context, struct model *model);
    void *context;
};

/* Builds a model, and writes its parts if it is accepted. Failures go to the conversion. */
bool pipeline_run(struct pipeline *pipeline, const struct pipeline_attempt *attempt,
                  struct index_builder *builder);

/* Fills the header, but for the identity. */
void pipeline_fill_header(const struct pipeline *pipeline, struct header *header);

#endif
