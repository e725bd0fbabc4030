#include "convert/convert.h"

#include "convert/fingerprint.h"
#include "convert/pipeline.h"
#include "format/object/elf/soname.h"
#include "format/support/file_io.h"

struct full_conversion {
    struct pipeline pipeline;
    struct index_builder builder;
    const struct convert_sink *sink;
    bool has_written;
    double initial_fraction; /* the progress that an earlier attempt reported */
};

/* Threads skip a COMDAT copy only if an earlier unit's is known by then, so they may meet a fault
 * that one thread never would. After any fault, one thread reads the DWARF again and decides. */
static bool needs_one_thread(const struct conversion *conversion)
{
    unsigned missing = conversion->report->missing;
    return conversion->jobs > 1 &&
           (missing & MISSING_UNITS ||
            (conversion_has_failed(conversion) && !missing && !conversion->error->system_error));
}

static bool accept_model(void *context, struct model *)
{
    return !needs_one_thread(context);
}

/* A stale `.dwo` shows only at the end, and also takes another attempt. */
static bool build_parts(struct pipeline *pipeline, struct index_builder *builder,
                        struct error *error)
{
    struct conversion *conversion = &pipeline->conversion;
    struct convert_report first_report;
    memcpy(&first_report, conversion->report, sizeof first_report);
    for (;;) {
        struct error attempt_error = {};
        conversion->error = &attempt_error;
        conversion->work_done = 0;
        uint32_t stale_count = conversion->stale_dwo_ids.count;
        bool is_built = pipeline_run(
            pipeline,
            &(struct pipeline_attempt){.accept_model = accept_model, .context = conversion},
            builder);
        bool is_final =
            !needs_one_thread(conversion) && stale_count == conversion->stale_dwo_ids.count;
        conversion->jobs = needs_one_thread(conversion) ? 1 : conversion->jobs;
        conversion->error = pipeline->scope.error;
        if (!is_built || !is_final)
            index_builder_free(builder);
        if (is_final)
            return is_built || error_copy(error, &attempt_error);
        memcpy(conversion->report, &first_report, sizeof first_report);
    }
}

/* A broken compressed stream spoils all the debug information, but the symbols are still right. */
static bool build_parts_or_keep_symbols(struct pipeline *pipeline, struct index_builder *builder)
{
    struct conversion *conversion = &pipeline->conversion;
    if (!conversion->options->allow_incomplete || !pipeline->extractor)
        return build_parts(pipeline, builder, conversion->error);
    struct error reason = {};
    if (build_parts(pipeline, builder, &reason))
        return true;
    *conversion->report = (struct convert_report){};
    *builder = (struct index_builder){};
    pipeline->extractor = nullptr;
    return conversion_report_missing(conversion, MISSING_DWARF | MISSING_UNITS, &reason) &&
           build_parts(pipeline, builder, conversion->error);
}

static bool compute_fingerprint(const struct pipeline *pipeline, struct fingerprint *fingerprint)
{
    struct error *error = pipeline->conversion.error;
    if (!fingerprint_compute(pipeline->binary, FINGERPRINT_FULL, error, fingerprint) ||
        (pipeline->debug_file.fd >= 0 &&
         !fingerprint_merge_debug_file(fingerprint, &pipeline->debug_file, error)))
        return false;
    fingerprint_hash_line_table(fingerprint, pipeline->info_file);
    return true;
}

static bool write_output(void *context, const void *bytes, size_t size)
{
    struct full_conversion *self = context;
    self->has_written = true;
    return self->sink->write(self->sink->context, bytes, size) ||
           error_set_errno(self->pipeline.scope.error, "cannot write %s", self->sink->name);
}

static void run_conversion(void *context)
{
    struct full_conversion *self = context;
    struct pipeline *pipeline = &self->pipeline;
    struct fingerprint fingerprint;
    pipeline->conversion.output = self->sink->output;
    pipeline->conversion.reported_fraction = self->initial_fraction;
    if (!pipeline_find_inputs(pipeline) || !compute_fingerprint(pipeline, &fingerprint) ||
        !build_parts_or_keep_symbols(pipeline, &self->builder))
        return;
    symbol_map_free(&pipeline->symbol_map);
    pipeline_fill_header(pipeline, &self->builder.header);
    index_builder_set_fingerprint(&self->builder, &fingerprint);
    char soname[SONAME_SIZE];
    if (elf_read_soname(pipeline->binary, pipeline->scope.error, soname))
        index_builder_set_soname(&self->builder, soname);
    if (error_is_set(pipeline->scope.error))
        return;
    pipeline->conversion.report->size = index_builder_write(&self->builder, write_output, self);
}

static bool attempt_conversion(struct full_conversion *self, const struct object_file *input,
                               const struct convert_options *options, struct error *error,
                               struct convert_report *report)
{
    if (pipeline_open(&self->pipeline, input, options, error, report) &&
        !scope_run(&self->pipeline.scope, run_conversion, self))
        *report = (struct convert_report){};
    pipeline_close(&self->pipeline);
    return !error_is_set(error);
}

/* One thread needs the least memory, so whether a conversion fits does not depend on `jobs`. */
bool convert_to_sink(const struct object_file *input, const struct convert_options *options,
                     const struct convert_sink *sink, struct error *error,
                     struct convert_report *report)
{
    struct full_conversion self = {.sink = sink};
    struct error first_error = {};
    if (attempt_conversion(&self, input, options, &first_error, report))
        return true;
    if (!self.pipeline.scope.is_aborted || self.has_written || self.pipeline.conversion.jobs <= 1 ||
        (first_error.code != ERROR_LIMIT && first_error.code != ERROR_NO_MEMORY))
        return error_copy(error, &first_error);
    struct convert_options serial_options = *options;
    serial_options.jobs = 1;
    double fraction = self.pipeline.conversion.reported_fraction;
    self = (struct full_conversion){.sink = sink, .initial_fraction = fraction};
    return attempt_conversion(&self, input, &serial_options, error, report);
}

static bool write_to_descriptor(void *fd, const void *bytes, size_t size)
{
    return file_write_all(*(int *)fd, bytes, size);
}

bool convert(const struct object_file *input, const struct convert_options *options, int fd,
             const char *output_name, struct error *error, struct convert_report *report)
{
    struct convert_sink sink = {write_to_descriptor, &fd, output_name, nullptr};
    return convert_to_sink(input, options, &sink, error, report);
}

bool convert_and_limit_access(const struct object_file *input,
                              const struct convert_options *options, int fd,
                              struct atomic_file *output, struct error *error,
                              struct convert_report *report)
{
    struct convert_sink sink = {write_to_descriptor, &fd, output->path, output};
    return convert_to_sink(input, options, &sink, error, report);
}
