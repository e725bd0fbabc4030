/* What every stage of one conversion shares: its options, its outcome so far, and its budgets. */
#ifndef SYMDEX_CONVERT_SUPPORT_CONVERSION_H
#define SYMDEX_CONVERT_SUPPORT_CONVERSION_H

#include "convert/options.h"
#include "convert/support/atomic_file.h"
#include "format/support/intern_table.h"
#include "format/support/parallel.h"
#include "format/support/scope.h"

struct conversion {
    const struct convert_options *options;
    struct error *error; /* once it is set, every stage stops soon */
    struct convert_report *report;
    unsigned jobs;
    size_t run_size;       /* at which a sorter's batch becomes a run */
    size_t unit_bytes_max; /* of the units that threads hold at once, but for one large unit */
    struct intern_table stale_dwo_ids; /* of the `.dwo` files that an earlier attempt found stale */

    pthread_mutex_t mutex;          /* guards the report and the rest */
    uint64_t work_done, work_total; /* in stored bytes of the streamed sections */
    double reported_fraction;       /* a second attempt resets `work_done`, but not this */
    struct atomic_file *output;     /* whose permissions the inputs limit; may be nullptr */
};

static inline bool conversion_has_failed(const struct conversion *conversion)
{
    return error_is_set(conversion->error);
}

/* Records that a part of the debug information, a MISSING_* bit, is unavailable. That fails the
 * conversion, unless an incomplete index is allowed. Returns whether to go on. */
bool conversion_report_missing(struct conversion *conversion, unsigned missing,
                               const struct error *reason);

static inline bool error_set_cancelled(struct error *error, const char *input_path)
{
    return error_set(error, ERROR_CANCELLED, "%s: the conversion was cancelled", input_path);
}

/* Reports progress, and aborts the scope if the caller cancels the conversion. */
void conversion_advance(struct conversion *conversion, uint64_t stored_size);

/* Makes the output no more accessible than `input`. */
void conversion_limit_output_access(struct conversion *conversion, const struct object_file *input);

/* Tells the caller that `path` is about to be tried as a `.dwo` or `.dwp`, and makes the output no
 * more accessible than it. */
void conversion_observe_split_path(struct conversion *conversion, const char *path);

/* Work that needs no thread of its own: it runs beside a pass if that has a second thread. */
struct background_task {
    void (*run)(void *context); /* may be nullptr */
    void *context;
};

#endif
