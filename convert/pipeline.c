#include "convert/pipeline.h"

#include "convert/debug_files/debug_files.h"
#include "convert/model/record_batch.h"
#include "convert/model/resolve.h"
#include "convert/support/resources.h"
#include "convert/write/write.h"
#include "format/object/object_format.h"

enum {
    STORED_SIZE_PER_JOB = 128 << 10, /* a thread is not worth starting for less */
    /* What is resident without being counted: the program, and for each thread its stack. */
    PROCESS_OVERHEAD = 4 << 20,
    THREAD_OVERHEAD = 256 << 10,
    SLACK_SHARE = 24,          /* this fraction of the ceiling is left for fragmentation */
    MEMORY_PER_JOB = 12 << 20, /* each thread has buffers, so a low ceiling allows few */
    UNIT_BYTES_MAX = 16 << 20,
    RUN_SIZE_MIN = 128 << 10,
    RUN_SIZE_MAX = 1 << 20,
};

bool pipeline_open(struct pipeline *pipeline, const struct object_file *binary,
                   const struct convert_options *options, struct error *error,
                   struct convert_report *report)
{
    size_t max_memory =
        options->max_memory ? options->max_memory : convert_get_default_max_memory();
    *report = (struct convert_report){};
    *pipeline = (struct pipeline){
        .scope = {.error = error,
                  .subject = binary->path,
                  .temporary_directory = options->temporary_directory,
                  .memory_limit =
                      max_memory - MIN(max_memory, PROCESS_OVERHEAD + (max_memory / SLACK_SHARE))},
        .conversion = {.options = options,
                       .error = error,
                       .report = report,
                       .unit_bytes_max = MIN(max_memory / 8, UNIT_BYTES_MAX)},
        .binary = binary,
        .debug_file = {.fd = -1},
    };
    spill_pool_open(&pipeline->spill_pool, &pipeline->scope,
                    scope_get_temporary_directory(&pipeline->scope));
    return max_memory >= CONVERT_MEMORY_MIN ||
           error_set(error, ERROR_LIMIT,
                     "%s: the memory ceiling is too low: it is %zu bytes, and a conversion needs "
                     "at least %d MiB; raise --max-memory",
                     binary->path, max_memory, CONVERT_MEMORY_MIN >> 20);
}

void pipeline_close(struct pipeline *pipeline)
{
    object_file_close(&pipeline->debug_file);
    spill_pool_close(&pipeline->spill_pool);
    memory_free_all(&pipeline->scope);
}

static void choose_budgets(struct pipeline *pipeline)
{
    struct conversion *conversion = &pipeline->conversion;
    size_t *memory_limit = &pipeline->scope.memory_limit;
    uint64_t work_size = 0;
    if (pipeline->extractor)
        conversion->work_total =
            pipeline->extractor->estimate_size(pipeline->info_file, &work_size);
    uint64_t useful_count =
        MIN(work_size / STORED_SIZE_PER_JOB + 1, *memory_limit / MEMORY_PER_JOB);
    unsigned jobs = useful_count < 2 ? 1 : conversion->options->jobs;
    jobs = jobs ? jobs : convert_get_default_jobs();
    conversion->jobs = (unsigned)MAX(MIN(jobs, useful_count), 1);
    *memory_limit -= (size_t)conversion->jobs * THREAD_OVERHEAD;
    conversion->run_size =
        MAX(MIN(MIN(work_size, *memory_limit / conversion->jobs) / 64, RUN_SIZE_MAX), RUN_SIZE_MIN);
}

/* The pclntab replaces a debug file that is missing or stale, unless the caller named that file. */
static void report_unused_debug_file(struct conversion *conversion, const struct error *reason)
{
    if (conversion->options->debug_file && !conversion->options->allow_incomplete) {
        conversion_report_missing(conversion, MISSING_DWARF, reason);
    } else {
        conversion->report->unexpected = true;
        error_copy(&conversion->report->incomplete_reason, reason);
    }
}

bool pipeline_find_inputs(struct pipeline *pipeline)
{
    struct conversion *conversion = &pipeline->conversion;
    struct error reason = {};
    enum debug_file_status status = debug_files_find_separate(pipeline->binary, conversion->options,
                                                              &reason, &pipeline->debug_file);
    const struct object_file *debug_file =
        status == DEBUG_FILE_FOUND ? &pipeline->debug_file : nullptr;
    conversion_limit_output_access(conversion, pipeline->binary);
    if (debug_file)
        conversion_limit_output_access(conversion, debug_file);
    pipeline->info_file = debug_file && find_extractor(debug_file) ? debug_file : pipeline->binary;
    pipeline->extractor = find_extractor(pipeline->info_file);
    if (!pipeline->extractor && conversion_report_missing(conversion, MISSING_DWARF, &reason))
        conversion->report->unexpected = status != DEBUG_FILE_ABSENT;
    if (pipeline->extractor == &go_extractor && status != DEBUG_FILE_ABSENT)
        report_unused_debug_file(conversion, &reason);
    conversion->report->unusable = !pipeline->extractor && status == DEBUG_FILE_UNUSABLE;
    choose_budgets(pipeline);
    return !conversion_has_failed(conversion) &&
           address_layout_init(&pipeline->layout, pipeline->binary, debug_file, conversion->error);
}

/* Only one in the binary's own format has sections and symbols. */
static const struct object_file *get_debug_file(const struct pipeline *pipeline)
{
    const struct object_file *file = &pipeline->debug_file;
    return file->fd >= 0 && file->format == pipeline->binary->format ? file : nullptr;
}

void pipeline_read_symbols(void *pipeline)
{
    struct pipeline *self = pipeline;
    if (self->has_symbols)
        return;
    struct object_symbols symbols = {};
    struct error error = {};
    object_symbols_read(self->binary, get_debug_file(self), &self->layout, &error, &symbols);
    object_symbols_add_missing(&symbols, &self->function_symbols, self->binary->path, &error);
    self->has_symbols = symbol_map_build(&self->symbol_map, self->binary, &symbols,
                                         self->conversion.options->detail, &error);
    error_copy(self->conversion.error, &error);
}

struct extraction {
    const struct extractor *extractor;
    void *state;
};

static void close_extractor_files(void *context)
{
    const struct extraction *extraction = context;
    if (extraction->extractor && extraction->extractor->close_files)
        extraction->extractor->close_files(extraction->state);
}

static void extract_model(struct pipeline *pipeline, const struct pipeline_attempt *attempt,
                          void *state, struct model *model)
{
    VECTOR_APPEND(&model->probes, attempt->probes, attempt->probe_count);
    if (pipeline->extractor) {
        pipeline->extractor->extract(state, model,
                                     &(struct extractor_input){pipeline->info_file,
                                                               {pipeline_read_symbols, pipeline},
                                                               attempt->selection,
                                                               &pipeline->function_symbols});
    } else {
        pipeline_read_symbols(pipeline);
        model_resolve(model);
    }
    model_flush_batches(model);
}

bool pipeline_run(struct pipeline *pipeline, const struct pipeline_attempt *attempt,
                  struct index_builder *builder)
{
    struct conversion *conversion = &pipeline->conversion;
    const struct extractor *extractor = pipeline->extractor;
    struct extraction extraction = {
        extractor, memory_allocate_zeroed(1, extractor ? extractor->state_size : 0)};
    ON_UNWIND(close_extractor_files, &extraction);
    struct model model;
    struct path_table paths = {};
    model_init(&model, conversion, pipeline->binary, &pipeline->layout, &pipeline->symbol_map);
    extract_model(pipeline, attempt, extraction.state, &model);
    bool is_accepted =
        !conversion_has_failed(conversion) && attempt->accept_model(attempt->context, &model);
    if (is_accepted) {
        uint32_t stale_count = conversion->stale_dwo_ids.count;
        path_table_build(&paths, &model);
        if (extractor && extractor->check_paths)
            extractor->check_paths(extraction.state);
        is_accepted =
            !conversion_has_failed(conversion) && stale_count == conversion->stale_dwo_ids.count;
    }
    if (is_accepted)
        write_parts(&model, &paths,
                    get_debug_file(pipeline) && pipeline->binary->section_count <= 1
                        ? &pipeline->debug_file
                        : pipeline->binary,
                    builder);
    path_table_free(&paths);
    model_free(&model);
    close_extractor_files(&extraction);
    if (extractor && extractor->free_state)
        extractor->free_state(extraction.state);
    memory_free(extraction.state);
    return is_accepted && !conversion_has_failed(conversion);
}

void pipeline_fill_header(const struct pipeline *pipeline, struct header *header)
{
    const struct object_file *binary = pipeline->binary;
    const struct convert_options *options = pipeline->conversion.options;
    header->flags = binary->format->get_index_flags(binary) |
                    (binary->big_endian ? HEADER_BIG_ENDIAN : 0U) |
                    (binary->type == BINARY_RELOCATABLE ? HEADER_RELOCATABLE : 0U) |
                    (binary->type == BINARY_FIXED ? HEADER_FIXED : 0U) |
                    (binary->debug_only ? 0U : HEADER_FILE_OFFSETS) |
                    (options->prefix_map_count ? HEADER_PREFIX_MAPS : 0U);
    header->detail = (uint8_t)options->detail;
    header->missing = (uint8_t)pipeline->conversion.report->missing;
    header->address_size = binary->is_64 ? 8 : 4;
    memcpy(header->arch, binary->arch, sizeof header->arch);
}
