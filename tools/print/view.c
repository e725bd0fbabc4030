#include "tools/print/view.h"

#include "tools/support/report.h"

bool view_check_unmodified(struct module *module, struct error *error)
{
    const char *path = symbolizer_poll_overwritten(module_get_symbolizer(module));
    return !path || error_set(error, ERROR_INVALID_ARGUMENT,
                              "%s was overwritten while it was read; try again", path);
}

bool view_finish(struct output *output, struct module *module, symdex_status status)
{
    bool written = output_finish(output);
    struct error error = {};
    if (view_check_unmodified(module, &error) && status != SYMDEX_OK)
        error_set(&error, ERROR_INVALID_ARGUMENT, "%s: %s", symdex_get_info(module->index)->path,
                  module_handle_error(module, status));
    if (error_is_set(&error))
        report_error("%s", error.message);
    module_close(module);
    return written && !error_is_set(&error);
}
