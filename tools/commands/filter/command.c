#include "format/object/object_file.h"
#include "tools/commands/commands.h"
#include "tools/commands/common/address_space_options.h"
#include "tools/commands/common/output_options.h"
#include "tools/commands/filter/filter.h"
#include "tools/symbolizer/demangle.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const struct command_option options[] = {
    {'e', "exe", "PATH",
     "a binary or an index that the log refers to, or a directory of them; may be repeated"},
    PROCESS_OPTIONS,
    NO_DEMANGLE_OPTION,
    NEAREST_LINE_OPTION,
    PREFIX_MAP_OPTION,
    COLOR_OPTION,
    RESOLVE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "filter",
    .operands = "[LOG]",
    .description =
        "Copies a log to standard output as it arrives, and adds function, file, line and inline "
        "frames to each stack frame in it. With no LOG, reads standard input.\n\n"
        "It reads the frames of glibc's backtrace_symbols, the sanitizers, systemd-coredump, gdb, "
        "eu-stack, perf script, kernel oopses and segfault lines, Android tombstones, the JVM's "
        "hs_err, Apple's crash reports, Python, Node.js, WebAssembly engines, Rust, "
        "std::stacktrace, Boost, glog, Abseil and LLVM's symbolizer markup. "
        "Binaries are found by the paths, memory maps and build IDs in the log, or by -e and "
        "--sysroot.\n\n"
        "A bare run-time address needs a memory map in the log, --maps or --pid, or else --base, "
        "which places the first binary given with -e.",
    .options = options,
    .examples = "./app 2>&1 | symdex filter\n"
                "dmesg | symdex filter -e vmlinux -e modules/\n"
                "symdex filter --sysroot symbols/ tombstone_01\n"
                "symdex filter -e app --base=0x55d0c4a00000 panic.log",
};

struct filter_settings {
    struct filter_options filter;
    prefix_maps maps;
    enum color_choice color;
};

static void apply_option(struct filter_settings *settings, int key, const char *value)
{
    struct filter_options *filter = &settings->filter;
    switch (key) {
    case 'e':
        VECTOR_PUSH(&filter->space.locator.binaries, value);
        break;
    case OPTION_NO_DEMANGLE:
        filter->languages = 0;
        break;
    case OPTION_NEAREST_LINE:
        filter->lookup_flags = option_parse_nearest_line(&usage, value);
        break;
    case OPTION_PREFIX_MAP:
        option_parse_prefix_map(&usage, value, &settings->maps);
        filter->maps = settings->maps.items;
        filter->map_count = settings->maps.count;
        break;
    case OPTION_COLOR:
        settings->color = option_parse_color(&usage, value);
        break;
    default:
        if (!runtime_option_apply(&usage, key, value, &filter->space))
            resolve_option_apply(key, value, &filter->resolve);
    }
}

/* Returns -1 after reporting a failure. */
static int open_log(const char *path)
{
    if (!path)
        return STDIN_FILENO;
    int input = open(path, O_RDONLY | O_CLOEXEC);
    if (input < 0) {
        report_error("cannot open %s: %s", path, strerror(errno));
        return -1;
    }
    enum file_kind kind = file_detect_kind(input);
    if (file_kind_is_object(kind) || kind == FILE_INDEX)
        usage_report_error(&usage, "%s is no log; name a binary or an index with -e", path);
    return input;
}

static int run_filter_command(int argc, char **argv)
{
    struct filter_settings settings = {.filter.languages = DEMANGLE_ALL};
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;)
        apply_option(&settings, key, optarg);
    if (argc - optind > 1)
        usage_report_error(&usage, "give one log; each binary needs an -e of its own");
    const struct address_space_options *space = &settings.filter.space;
    if (space->kind != SPACE_LINKED && !address_space_is_process(space) &&
        !space->locator.binaries.count)
        usage_report_error(&usage, "name the binary that was loaded there, with -e");
    settings.filter.color = color_is_enabled(settings.color, STDOUT_FILENO);

    if (argv[optind] && strcmp(argv[optind], "-") != 0)
        settings.filter.log_path = argv[optind];
    int input = open_log(settings.filter.log_path);
    struct output output;
    output_init(&output, STDOUT_FILENO);
    bool done = input >= 0 && filter_log(&settings.filter, input, &output);
    VECTOR_FREE(&settings.filter.space.locator.binaries);
    VECTOR_FREE(&settings.maps);
    return output_finish(&output) && done ? STATUS_DONE : STATUS_FAILED;
}

const struct command filter_command = {
    .summary = "add functions and lines to the stack frames in a log",
    .usage = &usage,
    .run = run_filter_command,
};
