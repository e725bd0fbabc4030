#include "tools/symbolizer/retry.h"

#include "format/index/sidecar.h"
#include "tools/support/progress.h"
#include "tools/symbolizer/symbolizer.h"

#include <string.h>

static constexpr double RETRY_INTERVAL_SECONDS = 4.0;

void retry_timer_start(struct retry_timer *timer)
{
    timer->deadline = clock_get_seconds() + RETRY_INTERVAL_SECONDS;
}

bool retry_timer_poll(struct retry_timer *timer)
{
    if (timer->deadline <= 0 || clock_get_seconds() < timer->deadline)
        return false;
    retry_timer_start(timer);
    return true;
}

static unsigned get_detail_rank(const struct module *module)
{
    const symdex_info *info = symdex_get_info(module->index);
    return index_get_detail_rank(info->detail, info->missing);
}

bool retry_is_needed(const struct module *module)
{
    return !module || get_detail_rank(module) < DETAIL_RANK_FULL;
}

void retry_schedule(struct retry_timer *timer, const struct module *module)
{
    *timer = (struct retry_timer){};
    if (retry_is_needed(module))
        retry_timer_start(timer);
}

static struct identity get_identity(const struct module *module)
{
    const symdex_info *info = symdex_get_info(module->index);
    return identity_create(info->id_kind, info->id, info->id_size);
}

/* The path may name a rebuilt binary by now, while the client's addresses are the old one's. */
static bool is_improvement(const struct module *candidate, const struct module *current)
{
    struct identity candidate_id = get_identity(candidate), current_id = get_identity(current);
    return get_detail_rank(candidate) > get_detail_rank(current) &&
           identity_matches(&candidate_id, &current_id);
}

struct module *retry_open_module(struct symbolizer *symbolizer, const struct module *current,
                                 const char *path, const char *build_id,
                                 const struct resolve_options *options)
{
    struct resolve_options retry_options = *options;
    retry_options.existing_index_only = true;
    struct error ignored = {};
    struct module *candidate =
        module_resolve(symbolizer, path, build_id, &retry_options, true, &ignored);
    if (!candidate || !current || is_improvement(candidate, current))
        return candidate;
    module_close(candidate);
    return nullptr;
}
