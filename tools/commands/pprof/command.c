#include "tools/commands/commands.h"
#include "tools/commands/common/address_space_options.h"
#include "tools/commands/common/output_options.h"
#include "tools/commands/pprof/profile_file.h"
#include "tools/commands/pprof/symbolize.h"
#include "tools/symbolizer/candidate_list.h"

#include <fcntl.h>
#include <unistd.h>

enum { OPTION_RELATIVE_PATHS = OPTION_OWN };

static const struct command_option options[] = {
    {'o', "output", "FILE", "write the gzipped profile here; - is standard output"},
    {'e', "exe", "PATH",
     "a binary or an index that the profile refers to, or a directory of them; may be repeated"},
    {OPTION_SYSROOT, "sysroot", "DIR", "look for the binaries of another machine under DIR"},
    {'f', "force", nullptr, "also replace the lines that the profile has"},
    {'q', "quiet", nullptr, "report only the mappings that have no usable index"},
    NO_DEMANGLE_OPTION,
    {OPTION_RELATIVE_PATHS, "relative-paths", nullptr, "leave the build directory out of paths"},
    NEAREST_LINE_OPTION,
    RESOLVE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "pprof",
    .operands = "PROFILE -o OUTPUT [-e PATH]...",
    .description =
        "Adds functions, lines and inline frames to a profile in pprof's protobuf format, gzipped "
        "or not, and preserves all else. PROFILE may be - for standard input.\n\n"
        "Each mapping's index is found by its build ID, or else by its path: among those of -e, "
        "beside the binary, in the stores of SYMDEX_PATH, or through debuginfod. With a build ID, "
        "no binary is needed.",
    .options = options,
    .examples = "SYMDEX_PATH=/srv/symbols symdex pprof cpu.pb.gz -o symbolized.pb.gz\n"
                "symdex pprof cpu.pb.gz -o symbolized.pb.gz -e build/app",
};

struct pprof_settings {
    const char *input, *output;
    struct profile_options profile;
    struct module_locator_options locator;
    struct resolve_options resolve;
};

static void apply_option(struct pprof_settings *settings, int key, const char *value)
{
    unsigned *flags = &settings->profile.flags;
    if (key == 'o')
        settings->output = value;
    else if (key == 'e')
        VECTOR_PUSH(&settings->locator.binaries, value);
    else if (key == OPTION_SYSROOT)
        settings->locator.sysroot = value;
    else if (key == 'f')
        settings->profile.force = true;
    else if (key == 'q')
        settings->profile.quiet = true;
    else if (key == OPTION_NO_DEMANGLE)
        settings->profile.demangle = false;
    else if (key == OPTION_RELATIVE_PATHS)
        *flags |= SYMDEX_RELATIVE_PATHS;
    else if (key == OPTION_NEAREST_LINE)
        *flags = (*flags & ~SYMDEX_NEAREST_EITHER) | option_parse_nearest_line(&usage, value);
    else
        resolve_option_apply(key, value, &settings->resolve);
}

static bool read_input(struct pprof_settings *settings, struct profile *profile,
                       struct error *error)
{
    int fd = settings->input ? open(settings->input, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0)
        return error_set_errno(error, "cannot open %s", settings->input);
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        settings->profile.profile_time = status.st_mtim;
    bool ok = profile_read(profile, fd, error);
    if (settings->input)
        close(fd);
    return ok;
}

static bool symbolize_file(struct pprof_settings *settings, struct module_locator *locator,
                           struct error *error)
{
    struct profile profile = {.path = settings->input ? settings->input : "standard input"};
    struct atomic_file file;
    const char *input = settings->input ? settings->input : "/dev/stdin";
    bool ok = atomic_file_open(settings->output, input, error, &file) &&
              path_check_not_index(settings->output, error) &&
              read_input(settings, &profile, error) &&
              profile_symbolize(&profile, locator, &settings->profile, error) &&
              profile_write(&profile, &file, error) && atomic_file_commit(&file, error);
    atomic_file_close(&file);
    profile_deinit(&profile);
    return ok;
}

static int run_pprof_command(int argc, char **argv)
{
    struct pprof_settings settings = {.profile.demangle = true};
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;)
        apply_option(&settings, key, optarg);
    if (argc - optind != 1)
        usage_report_error(&usage, "name one profile, and any binaries with -e");
    if (!settings.output)
        usage_report_error(&usage, "name the output with -o");
    settings.input = strcmp(argv[optind], "-") == 0 ? nullptr : argv[optind];
    if (settings.locator.binaries.count == 1 && file_is_regular(settings.locator.binaries.items[0]))
        settings.profile.main_binary = settings.locator.binaries.items[0];

    [[gnu::cleanup(symbolizer_deinit)]] struct symbolizer symbolizer = {.options =
                                                                            settings.resolve};
    struct error error = {};
    struct module_locator *locator = module_locator_create(&settings.locator, &symbolizer, &error);
    bool ok = locator && symbolize_file(&settings, locator, &error);
    module_locator_destroy(locator);
    VECTOR_FREE(&settings.locator.binaries);
    return ok ? STATUS_DONE : report_error("%s", error.message);
}

const struct command pprof_command = {
    .summary = "add functions, lines and inline frames to a pprof profile",
    .usage = &usage,
    .run = run_pprof_command,
};
