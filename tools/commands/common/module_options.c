#include "tools/commands/common/module_options.h"

#include "format/support/text.h"

bool resolve_option_apply(int key, const char *value, struct resolve_options *options)
{
    static char *directories; /* lasts as long as the arguments that the other fields borrow */
    switch (key) {
    case OPTION_ARCH:
        options->arch = value;
        return true;
    case OPTION_DEBUG_DIRECTORY:
        STRING_APPEND(&directories, directories ? ":" : "", value);
        options->debug_directories = directories;
        return true;
    case OPTION_DEBUG_FILE:
        options->debug_file = value;
        return true;
    case OPTION_DWP:
        options->dwp = value;
        return true;
    case OPTION_NO_DEBUGINFOD:
        options->no_debuginfod = true;
        return true;
    default:
        return false;
    }
}

struct module *operand_module_open(const struct command_usage *usage, int argc, char **argv,
                                   const char *build_id, struct symbolizer *symbolizer)
{
    if (!build_id && optind == argc)
        usage_report_error(usage, "name a binary or an index");
    struct error error = {};
    struct module *module =
        module_open(symbolizer, build_id ? nullptr : argv[optind++], build_id, &error);
    if (!module)
        report_error("%s", error.message);
    return module;
}
