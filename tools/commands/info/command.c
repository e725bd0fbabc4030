#include "tools/commands/commands.h"
#include "tools/commands/common/module_options.h"
#include "tools/commands/info/summary.h"
#include "tools/print/view.h"

#include <unistd.h>

enum { OPTION_JSON = OPTION_OWN, OPTION_LAYOUT };

static const struct command_option options[] = {
    {OPTION_LAYOUT, "layout", nullptr, "also list the binary's segments and sections"},
    {OPTION_JSON, "json", nullptr, "print everything as one line of JSON"},
    BUILD_ID_OPTION,
    RESOLVE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "info",
    .operands = "FILE",
    .description = "Shows which build an index belongs to, what it lacks, and where its bytes go. "
                   "FILE is an index, or a binary whose index is then found as for a lookup.",
    .options = options,
    .examples = "symdex info app.symdex\n"
                "symdex info --json app | jq -r .path",
};

static int run_info_command(int argc, char **argv)
{
    struct resolve_options resolve = {};
    const char *build_id = nullptr;
    bool json = false, layout = false;
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;) {
        if (key == OPTION_JSON)
            json = true;
        else if (key == OPTION_LAYOUT)
            layout = true;
        else if (key == OPTION_BUILD_ID)
            build_id = optarg;
        else
            resolve_option_apply(key, optarg, &resolve);
    }
    if (argc - optind > (build_id ? 0 : 1))
        usage_report_error(&usage, "name only one binary or index");
    [[gnu::cleanup(symbolizer_deinit)]] struct symbolizer symbolizer = {.options = resolve};
    struct module *module = operand_module_open(&usage, argc, argv, build_id, &symbolizer);
    if (!module)
        return STATUS_FAILED;

    struct output output;
    output_init(&output, STDOUT_FILENO);
    symdex_status status = json ? summary_write_json(&output, module->index)
                                : summary_write_text(&output, module->index, layout);
    return view_finish(&output, module, status) ? STATUS_DONE : STATUS_FAILED;
}

const struct command info_command = {
    .summary = "show an index's build, completeness and sizes",
    .usage = &usage,
    .run = run_info_command,
};
