#include "convert/support/conversion.h"

bool conversion_report_missing(struct conversion *conversion, unsigned missing,
                               const struct error *reason)
{
    struct convert_report *report = conversion->report;
    /* An error with errno may be transient, so it is fatal even with `allow_incomplete`. */
    bool is_allowed = conversion->options->allow_incomplete && !reason->system_error;
    HOLD_MUTEX(&conversion->mutex);
    if (is_allowed) {
        report->missing |= missing;
        report->unexpected = true;
        error_copy(&report->incomplete_reason, reason);
    } else if (!conversion_has_failed(conversion)) {
        report->missing = missing;
        error_copy(conversion->error, reason);
    }
    return is_allowed;
}

/* The caller's functions run outside the scope, which must not own what they allocate. */
struct callback_call {
    const struct convert_options *options;
    double fraction;
    const char *path;
    bool is_cancelled;
};

static void call_progress(void *context)
{
    struct callback_call *call = context;
    const struct convert_options *options = call->options;
    if (options->progress)
        options->progress(options->context, call->fraction);
    call->is_cancelled = options->is_cancelled && options->is_cancelled(options->context);
}

static void call_path_observer(void *context)
{
    const struct callback_call *call = context;
    call->options->observe_split_path(call->options->context, call->path);
}

void conversion_advance(struct conversion *conversion, uint64_t stored_size)
{
    if (!conversion->options->progress && !conversion->options->is_cancelled)
        return;
    HOLD_MUTEX(&conversion->mutex);
    conversion->work_done = MIN(conversion->work_done + stored_size, conversion->work_total);
    double fraction = (double)conversion->work_done / (double)(conversion->work_total + 1);
    conversion->reported_fraction = MAX(conversion->reported_fraction, fraction);
    struct callback_call call = {.options = conversion->options,
                                 .fraction = conversion->reported_fraction};
    scope_run(nullptr, call_progress, &call);
    if (call.is_cancelled) {
        const struct scope *scope = scope_get_current();
        error_set_cancelled(scope->error, scope->subject);
        scope_abort();
    }
}

void conversion_limit_output_access(struct conversion *conversion, const struct object_file *input)
{
    struct stat status;
    if (!conversion->output)
        return;
    if (!object_file_get_status(input, &status)) {
        error_set_errno(scope_get_current()->error, "cannot read %s", input->path);
        scope_abort();
    }
    HOLD_MUTEX(&conversion->mutex);
    atomic_file_limit_access(conversion->output, &status);
}

void conversion_observe_split_path(struct conversion *conversion, const char *path)
{
    if (conversion->output) {
        HOLD_MUTEX(&conversion->mutex);
        atomic_file_limit_access_by_path(conversion->output, path);
    }
    if (conversion->options->observe_split_path)
        scope_run(nullptr, call_path_observer,
                  &(struct callback_call){.options = conversion->options, .path = path});
}
