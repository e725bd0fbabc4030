#include "tools/symbolizer/search.h"

#include "format/index/sidecar.h"
#include "query/index/open.h"
#include "query/locate/confirm.h"
#include "tools/support/library_error.h"
#include "tools/support/report.h"

void search_report_warning(void *context, const char *message)
{
    const struct module_search *search = context;
    if (!search->quiet)
        report_warning("%s", message);
}

bool search_has_full_index(const struct module_search *search)
{
    return search->detail_rank == DETAIL_RANK_FULL;
}

bool search_consider_module(struct module_search *search, struct module *module)
{
    const symdex_info *info = module ? symdex_get_info(module->index) : nullptr;
    if (!info || (search->best &&
                  index_get_detail_rank(info->detail, info->missing) <= search->detail_rank)) {
        module_close(module);
        return false;
    }
    module_close(search->best);
    search->best = module;
    search->detail_rank = index_get_detail_rank(info->detail, info->missing);
    search->report.unexpected = false;
    return true;
}

static symdex_status confirm_index(const struct module_search *search, symdex *index,
                                   symdex_error *library_error)
{
    const symdex_info *info = symdex_get_info(index);
    if (search->by_id) {
        struct identity found = identity_create(info->id_kind, info->id, info->id_size);
        return identity_is_build(&found, &search->id)
                   ? SYMDEX_OK
                   : public_error_set(library_error, SYMDEX_OTHER_BUILD,
                                      "%s was made from another build", info->path);
    }
    symdex_status status =
        index_match_fingerprint(index, &search->binary, &search->fingerprint, library_error);
    return status != SYMDEX_OK || index_adopt_segments(index, &search->binary)
               ? status
               : public_error_set_status(library_error, SYMDEX_NO_MEMORY, info->path);
}

struct module *search_open_confirmed(const struct module_search *search, const char *path,
                                     symdex_error *library_error)
{
    const symdex_options options = {.size = sizeof options};
    struct module *module =
        module_open_file(&search->symbolizer->modules, path, nullptr, &options, library_error);
    if (!module || confirm_index(search, module->index, library_error) == SYMDEX_OK)
        return module;
    module_close(module);
    return nullptr;
}

/* Omits the list of searched paths, which would bury a client's own report. */
void search_warn_incomplete(struct module_search *search)
{
    struct error *reason = &search->report.incomplete_reason;
    reason->message[strlen(reason->message) - reason->detail_size] = '\0';
    search_report_warning(search, reason->message);
}
