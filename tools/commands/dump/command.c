#include "tools/commands/commands.h"
#include "tools/commands/common/module_options.h"
#include "tools/print/listing.h"
#include "tools/print/view.h"

#include <unistd.h>

enum {
    OPTION_START = OPTION_OWN,
    OPTION_END,
    OPTION_NO_LINES,
    OPTION_NO_INLINES,
    OPTION_NO_DEMANGLE,
    OPTION_JSON
};

static const struct command_option options[] = {
    {OPTION_START, "start", "ADDRESS", "leave out the code before this address"},
    {OPTION_END, "end", "ADDRESS", "leave out the code from this address on"},
    {OPTION_NO_LINES, "no-lines", nullptr, "leave out the line tables"},
    {OPTION_NO_INLINES, "no-inlines", nullptr, "leave out the inlined calls"},
    {OPTION_NO_DEMANGLE, "no-demangle", nullptr, "print names as the linker has them"},
    {OPTION_JSON, "json", nullptr, "print one line of JSON a function"},
    BUILD_ID_OPTION,
    RESOLVE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "dump",
    .operands = "FILE [PATTERN...]",
    .description = "Prints functions in address order, each with its tree of inlined calls and its "
                   "line table. FILE is an index or a binary.\n\n" PATTERN_HELP,
    .options = options,
    .examples = "symdex dump app main\n"
                "symdex dump app 'Parser::*' --no-lines\n"
                "symdex dump app --start=0x1140 --end=0x1200",
};

struct dump_settings {
    struct listing listing;
    struct resolve_options resolve;
    const char *build_id;
    uint64_t start, end;
    bool keep_mangled;
};

static void read_options(int argc, char **argv, struct dump_settings *settings)
{
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;) {
        if (key == OPTION_START)
            settings->start = option_parse_address(&usage, "--start", optarg);
        else if (key == OPTION_END)
            settings->end = option_parse_address(&usage, "--end", optarg);
        else if (key == OPTION_NO_LINES)
            settings->listing.no_lines = true;
        else if (key == OPTION_NO_INLINES)
            settings->listing.no_inlines = true;
        else if (key == OPTION_NO_DEMANGLE)
            settings->keep_mangled = true;
        else if (key == OPTION_JSON)
            settings->listing.json = true;
        else if (key == OPTION_BUILD_ID)
            settings->build_id = optarg;
        else
            resolve_option_apply(key, optarg, &settings->resolve);
    }
    if (settings->start >= settings->end)
        usage_report_error(&usage, "--end must be greater than --start");
}

static bool write_function(void *context, const struct function_info *function)
{
    struct listing *listing = context;
    if (name_filter_passes(&listing->names, function->function.name))
        listing_write_function(listing, function);
    return !listing->output.error;
}

static bool write_unmoved_function(void *context, const struct function_info *function)
{
    const struct listing *listing = context;
    return overlays_get_displacement(&listing->overlays, function->start) != 0 ||
           write_function(context, function);
}

/* `start` and `end` are link-time addresses, so they select code in every overlay. */
static symdex_status write_functions(struct listing *listing, const symdex *index, uint64_t start,
                                     uint64_t end)
{
    symdex_status status = overlays_load(&listing->overlays, index);
    if (status == SYMDEX_OK)
        status = function_walk(index, start, end, 0, write_unmoved_function, listing);
    VECTOR_FOR_EACH (section, &listing->overlays.moved) {
        uint64_t displacement = section->address - section->link_address;
        uint64_t low = MAX(start, section->link_address);
        uint64_t high = MIN(end, section->link_address + section->size);
        if (status == SYMDEX_OK && low < high)
            status = function_walk(index, low + displacement, high + displacement, 0,
                                   write_function, listing);
    }
    overlays_deinit(&listing->overlays);
    return status;
}

static int run_dump_command(int argc, char **argv)
{
    struct dump_settings settings = {.end = UINT64_MAX};
    read_options(argc, argv, &settings);
    [[gnu::cleanup(symbolizer_deinit)]] struct symbolizer symbolizer = {.options =
                                                                            settings.resolve};
    struct module *module = operand_module_open(&usage, argc, argv, settings.build_id, &symbolizer);
    if (!module)
        return STATUS_FAILED;

    struct listing *listing = &settings.listing;
    output_init(&listing->output, STDOUT_FILENO);
    name_filter_init(&listing->names, argv + optind, (size_t)(argc - optind),
                     settings.keep_mangled);
    symdex_status status = write_functions(listing, module->index, settings.start, settings.end);
    bool ok = view_finish(&listing->output, module, status) &&
              name_filter_check(&listing->names, "function");
    name_filter_deinit(&listing->names);
    return ok ? STATUS_DONE : STATUS_FAILED;
}

const struct command dump_command = {
    .summary = "print functions with their inlined calls and lines",
    .usage = &usage,
    .run = run_dump_command,
};
