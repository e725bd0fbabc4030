#include "tools/commands/commands.h"
#include "tools/commands/common/module_options.h"
#include "tools/commands/export/export.h"

enum { OPTION_GSYM = OPTION_OWN, OPTION_DWARF };

static const struct command_option options[] = {
    {OPTION_DWARF, "dwarf", nullptr, "write a separate ELF debug file"},
    {OPTION_GSYM, "gsym", nullptr, "write LLVM's GSYM format, version 1"},
    {'o', "output", "FILE", "write to this file, or with - to standard output"},
    BUILD_ID_OPTION,
    RESOLVE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "export",
    .operands = "(--dwarf | --gsym) INDEX (-o FILE | --debug-file-directory DIR)",
    .description =
        "Writes an index in another tool's format. A debug file holds symbols, lines and inline "
        "chains for gdb, perf, valgrind and other readers of DWARF. GSYM holds no columns or "
        "variables. INDEX may be a binary, whose index is then found as for a lookup. With "
        "--dwarf, "
        "--debug-file-directory names the output, DIR/.build-id/ab/cdef.debug, and INDEX may be a "
        "store or any directory of indexes.",
    .options = options,
    .examples = "symdex export --dwarf app.symdex -o app.debug\n"
                "symdex export --dwarf /srv/symbols --debug-file-directory debug\n"
                "symdex export --gsym app.symdex -o app.gsym",
};

struct export_arguments {
    enum export_format format;
    const char *build_id, *output_path;
    const char *debug_directory; /* the output, with --dwarf */
    struct resolve_options resolve;
};

static void validate_output(struct export_arguments *arguments, size_t debug_directory_count)
{
    if (arguments->format == EXPORT_NONE)
        usage_report_error(&usage, "name the format: --dwarf or --gsym");
    if (arguments->format == EXPORT_GSYM) {
        if (!arguments->output_path)
            usage_report_error(&usage, "name the output with -o");
        arguments->debug_directory = nullptr;
        return;
    }
    if ((arguments->output_path != nullptr) + debug_directory_count != 1 ||
        (debug_directory_count && !*arguments->debug_directory))
        usage_report_error(&usage, "name one output, with -o or --debug-file-directory");
    arguments->resolve.debug_directories = nullptr;
}

static struct export_arguments parse_arguments(int argc, char **argv)
{
    struct export_arguments arguments = {};
    size_t debug_directory_count = 0;
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;) {
        if (key == OPTION_GSYM || key == OPTION_DWARF) {
            enum export_format format = key == OPTION_GSYM ? EXPORT_GSYM : EXPORT_DWARF;
            if (arguments.format != EXPORT_NONE && arguments.format != format)
                usage_report_error(&usage, "name only one format: --dwarf or --gsym");
            arguments.format = format;
        } else if (key == 'o') {
            arguments.output_path = optarg;
        } else if (key == OPTION_BUILD_ID) {
            arguments.build_id = optarg;
        } else {
            resolve_option_apply(key, optarg, &arguments.resolve);
        }
        if (key == OPTION_DEBUG_DIRECTORY) {
            arguments.debug_directory = optarg;
            debug_directory_count++;
        }
    }
    validate_output(&arguments, debug_directory_count);
    if (argc - optind > (arguments.build_id ? 0 : 1))
        usage_report_error(&usage, "name only one binary or index");
    return arguments;
}

static int run_export_command(int argc, char **argv)
{
    struct export_arguments arguments = parse_arguments(argc, argv);
    [[gnu::cleanup(symbolizer_deinit)]] struct symbolizer symbolizer = {.options =
                                                                            arguments.resolve};
    const char *operand = optind < argc ? argv[optind] : nullptr;
    struct stat status;
    if (arguments.format == EXPORT_DWARF && operand && stat(operand, &status) == 0 &&
        S_ISDIR(status.st_mode)) {
        if (!arguments.debug_directory)
            usage_report_error(&usage,
                               "%s is a directory: export it with --debug-file-directory, not -o",
                               operand);
        return export_directory(&symbolizer, operand, arguments.debug_directory);
    }

    struct module *module =
        operand_module_open(&usage, argc, argv, arguments.build_id, &symbolizer);
    if (!module)
        return STATUS_FAILED;
    struct error error = {};
    bool ok =
        arguments.debug_directory
            ? export_to_debug_directory(module, operand, arguments.debug_directory, &error)
            : export_to_file(module, operand, arguments.format, arguments.output_path, &error);
    module_close(module);
    return ok ? STATUS_DONE : report_error("%s", error.message);
}

const struct command export_command = {
    .summary = "write an index as a DWARF debug file or a GSYM file",
    .usage = &usage,
    .run = run_export_command,
};
