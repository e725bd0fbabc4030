/* Repeats the search for an index that was missing or reduced, at a bounded rate. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_RETRY_H
#define SYMDEX_TOOLS_SYMBOLIZER_RETRY_H

#include "tools/symbolizer/resolve.h"

/* Zero-initialized, it never expires. */
struct retry_timer {
    double deadline;
};

void retry_timer_start(struct retry_timer *timer);

/* Whether the retry interval has elapsed. If so, the timer starts again. */
bool retry_timer_poll(struct retry_timer *timer);

/* Whether `module` is nullptr, or its index is not a full one. */
bool retry_is_needed(const struct module *module);

/* Starts the timer if `module` is nullptr or its index is not a full one, and otherwise stops it.
 */
void retry_schedule(struct retry_timer *timer, const struct module *module);

/* As module_open, but prints, converts and downloads nothing. Returns nullptr unless the result has
 * more detail than `current`, which may be nullptr, and is of the same build. */
struct module *retry_open_module(struct symbolizer *symbolizer, const struct module *current,
                                 const char *path, const char *build_id,
                                 const struct resolve_options *options);

#endif
