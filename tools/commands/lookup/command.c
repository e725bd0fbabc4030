#include "tools/commands/commands.h"
#include "tools/commands/common/address_space_options.h"
#include "tools/commands/common/output_options.h"
#include "tools/commands/lookup/lookup.h"

#include <unistd.h>

enum {
    OPTION_JSON = OPTION_OWN,
    OPTION_SHORT_NAMES,
    OPTION_RETURN_ADDRESS,
    OPTION_DATA,
    OPTION_ALIASES,
    OPTION_SOURCE,
    OPTION_RELATIVE_PATHS,
};

enum { DEFAULT_SOURCE_LINES = 2, SOURCE_LINES_LIMIT = 1000000 };

static const struct command_option options[] = {
    {OPTION_JSON, "json", nullptr, "print one line an address, in llvm-symbolizer's schema"},
    NO_DEMANGLE_OPTION,
    {OPTION_SHORT_NAMES, "short-names", nullptr, "print names without scope and parameters"},
    {OPTION_SOURCE, "source", "[=N]", "show the source, with N lines on each side (default: 2)"},
    {OPTION_RELATIVE_PATHS, "relative-paths", nullptr, "leave the build directory out of paths"},
    PREFIX_MAP_OPTION,
    COLOR_OPTION,
    NEAREST_LINE_OPTION,
    {OPTION_RETURN_ADDRESS, "return-address", nullptr,
     "addresses come from a stack trace: look up the call before each"},
    {OPTION_DATA, "data", nullptr, "look up variables"},
    {OPTION_ALIASES, "aliases", nullptr, "list the symbol's other names, as of folded functions"},
    {'j', "section", "NAME", "addresses are offsets in this section"},
    RUNTIME_OPTIONS,
    BUILD_ID_OPTION,
    RESOLVE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "lookup",
    .operands = "FILE [ADDRESS...]\n"
                "--build-id=ID [ADDRESS...]\n"
                "--pid=PID | --maps=FILE [ADDRESS...]",
    .description =
        "Prints the function, file, line and inline chain at each address. FILE is an index, or a "
        "binary, whose index is found or made. With no ADDRESS, reads them from standard input.\n\n"
        "An ADDRESS is hex, with or without 0x, or a symbol or section with an optional offset: "
        "main+0x1a, .init.text+16. Hex wins over a name, so write add+0.\n\n"
        "--nearest-line is an estimate, and is marked (approximate). When a compiler merges the "
        "same call from two branches it gives the call line 0, and the row before it may belong "
        "to the branch that did not run.",
    .options = options,
    .examples = "symdex lookup app 0x1139 main+0x1a\n"
                "symdex lookup --source --return-address --base=0x55d0c4a00000 app 0x55d0c4a01139\n"
                "symdex lookup --json app.symdex < addresses.txt",
};

struct lookup_settings {
    struct lookup_options lookup;
    struct printer printer;
    struct address_space_options space;
    struct resolve_options resolve;
    prefix_maps maps;
    const char *build_id;
    enum color_choice color;
};

static void apply_option(struct lookup_settings *settings, int key, const char *value)
{
    struct printer *printer = &settings->printer;
    unsigned *flags = &settings->lookup.flags;
    switch (key) {
    case OPTION_JSON:
        printer->style = STYLE_JSON;
        break;
    case OPTION_NO_DEMANGLE:
        printer->languages = 0;
        break;
    case OPTION_SHORT_NAMES:
        *flags |= SYMDEX_SHORT_NAMES;
        break;
    case OPTION_SOURCE:
        printer->source_lines =
            1 + 2 * (value ? (unsigned)option_parse_number(&usage, "--source", value, 0,
                                                           SOURCE_LINES_LIMIT)
                           : DEFAULT_SOURCE_LINES);
        break;
    case OPTION_RELATIVE_PATHS:
        *flags |= SYMDEX_RELATIVE_PATHS;
        break;
    case OPTION_PREFIX_MAP:
        option_parse_prefix_map(&usage, value, &settings->maps);
        break;
    case OPTION_COLOR:
        settings->color = option_parse_color(&usage, value);
        break;
    case OPTION_NEAREST_LINE:
        *flags = (*flags & ~SYMDEX_NEAREST_EITHER) | option_parse_nearest_line(&usage, value);
        break;
    case OPTION_RETURN_ADDRESS:
        *flags |= SYMDEX_RETURN_ADDRESS;
        break;
    case OPTION_DATA:
        settings->lookup.data = true;
        break;
    case OPTION_ALIASES:
        printer->aliases = true;
        break;
    case 'j':
        settings->lookup.section = value;
        break;
    case OPTION_BUILD_ID:
        settings->build_id = value;
        break;
    default:
        if (!runtime_option_apply(&usage, key, value, &settings->space))
            resolve_option_apply(key, value, &settings->resolve);
    }
}

static int run_lookup_command(int argc, char **argv)
{
    struct lookup_settings settings = {.printer = {.languages = DEMANGLE_ALL, .functions = true}};
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;)
        apply_option(&settings, key, optarg);
    if (settings.lookup.section && settings.space.kind != SPACE_LINKED)
        usage_report_error(&usage, "addresses are either offsets in --section or run-time ones");
    if (settings.lookup.data && (settings.lookup.flags & SYMDEX_RETURN_ADDRESS))
        usage_report_error(&usage, "--return-address is for code, not --data");

    int status = STATUS_FAILED;
    [[gnu::cleanup(symbolizer_deinit)]] struct symbolizer symbolizer = {.options = settings.resolve,
                                                                        .may_defer = true};
    struct address_space *space =
        operand_space_open(&usage, argc, argv, settings.build_id, &settings.space, &symbolizer);
    if (space) {
        struct printer *printer = &settings.printer;
        printer->color = color_is_enabled(settings.color, STDOUT_FILENO);
        printer->modules = !address_space_get_binary(space).index;
        printer->maps = settings.maps.items;
        printer->map_count = settings.maps.count;
        status = lookup_serve(&symbolizer, space, &settings.lookup, printer, argc - optind,
                              argv + optind);
        address_space_destroy(space);
    }
    VECTOR_FREE(&settings.maps);
    return status;
}

const struct command lookup_command = {
    .summary = "print the function, line and inline chain at addresses",
    .usage = &usage,
    .run = run_lookup_command,
};
