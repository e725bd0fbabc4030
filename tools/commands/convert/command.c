#include "convert/support/atomic_file.h"
#include "tools/commands/commands.h"
#include "tools/commands/common/module_options.h"
#include "tools/commands/common/output_options.h"
#include "tools/commands/convert/batch.h"
#include "tools/support/number.h"
#include "tools/support/progress.h"

#include <unistd.h>

enum { JOBS_MAX = 1024 };

enum {
    OPTION_STORE = OPTION_OWN,
    OPTION_DETAIL,
    OPTION_ALLOW_INCOMPLETE,
    OPTION_GSYM,
    OPTION_MAX_MEMORY,
    OPTION_JSON,
};

static const struct command_option option_table[] = {
    {'o', "output", "FILE", "write the index here, not beside the input; - is standard output"},
    {OPTION_STORE, "store", "DIR", "file each index in this store, under its build ID"},
    {OPTION_DETAIL, "detail", "full|lines|functions",
     "what to keep: lines drops columns and variables, functions also every line and path"},
    {OPTION_PREFIX_MAP, "prefix-map", "OLD=NEW",
     "record source paths under OLD as under NEW; may be repeated"},
    {OPTION_ALLOW_INCOMPLETE, "allow-incomplete", nullptr,
     "when DWARF is missing or malformed, keep the rest instead of failing"},
    {OPTION_GSYM, "gsym", nullptr, "write a GSYM file, INPUT.gsym, instead of an index"},
    {'f', "force", nullptr,
     "replace indexes that are up to date, more detailed, or of another program"},
    {'j', "jobs", "N", "use N threads; by default, the cores that the process may use"},
    {OPTION_MAX_MEMORY, "max-memory", "SIZE",
     "keep the whole run under SIZE, such as 256M, by spilling to $TMPDIR; by default 1GiB"},
    {'q', "quiet", nullptr, "print only errors and warnings"},
    {OPTION_JSON, "json", nullptr, "print the summary as one JSON object"},
    DEBUG_FILE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "convert",
    .operands = "INPUT...",
    .description =
        "Reads the DWARF of each ELF, Mach-O, PE or WebAssembly file, or of its separate debug "
        "file, and writes "
        "INPUT.symdex. An earlier index stays in place until the new one is complete. Each slice "
        "of a "
        "universal file becomes INPUT.ARCH.symdex.\n\n"
        "An INPUT that is a directory is searched for binaries. There, those whose index is up to "
        "date are not converted, and those without DWARF are listed as skipped.\n\n"
        "With --output or --store, an INPUT may also be an index. --detail and --prefix-map then "
        "reduce it, without the DWARF.",
    .options = option_table,
    .examples = "symdex convert app\n"
                "symdex convert app --detail=lines --prefix-map \"$PWD\"=. -o dist/app.symdex\n"
                "symdex convert app.symdex --detail=functions -o dist/app.symdex\n"
                "symdex convert build/ --store /srv/symbols",
};

static const char *require_path_argument(const char *option)
{
    if (!*optarg)
        usage_report_error(&usage, "%s needs a path, but was given an empty one", option);
    return optarg;
}

static size_t parse_max_memory(void)
{
    uint64_t size;
    if (!size_parse(optarg, &size))
        usage_report_error(&usage, "--max-memory is '%s', not a size such as 256M or 2GiB", optarg);
    if (size < CONVERT_MEMORY_MIN)
        usage_report_error(&usage,
                           "--max-memory is %zu bytes, and a conversion needs at least %d (%dMiB)",
                           (size_t)size, CONVERT_MEMORY_MIN, CONVERT_MEMORY_MIN >> 20);
    return (size_t)MIN(size, SIZE_MAX);
}

static bool apply_option(int key, struct batch_options *options, prefix_maps *maps)
{
    static const char *const details[] = {"full", "lines", "functions", nullptr};
    if (key == 'o')
        options->output = require_path_argument("--output");
    else if (key == OPTION_STORE)
        options->store = require_path_argument("--store");
    else if (key == OPTION_DETAIL)
        options->convert.detail =
            (unsigned)option_parse_choice(&usage, "--detail", optarg, details);
    else if (key == OPTION_PREFIX_MAP)
        option_parse_prefix_map(&usage, optarg, maps);
    else if (key == OPTION_ALLOW_INCOMPLETE)
        options->convert.allow_incomplete = true;
    else if (key == OPTION_GSYM)
        options->gsym = true;
    else if (key == 'f')
        options->force = true;
    else if (key == 'j')
        options->convert.jobs =
            (unsigned)option_parse_number(&usage, "--jobs", optarg, 1, JOBS_MAX);
    else if (key == OPTION_MAX_MEMORY)
        options->convert.max_memory = parse_max_memory();
    else if (key == 'q')
        options->quiet = true;
    else if (key == OPTION_JSON)
        options->json = true;
    else
        return false;
    options->has_detail |= key == OPTION_DETAIL;
    return true;
}

static void read_options(int argc, char **argv, struct batch_options *options, prefix_maps *maps)
{
    static struct resolve_options debug_file_options;
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;)
        if (!apply_option(key, options, maps))
            resolve_option_apply(key, optarg, &debug_file_options);
    options->arch = debug_file_options.arch;
    options->convert.debug_directories = debug_file_options.debug_directories;
    options->convert.debug_file = debug_file_options.debug_file;
    options->convert.dwp = debug_file_options.dwp;
    options->convert.prefix_maps = maps->items;
    options->convert.prefix_map_count = maps->count;
    if (options->convert.jobs == 0)
        options->convert.jobs = convert_get_default_jobs();
    if (options->convert.max_memory == 0)
        options->convert.max_memory = convert_get_default_max_memory();
}

static void check_usage(const struct batch_options *options, int count, char **inputs)
{
    char arches[BINARY_SLICES_MAX][BINARY_ARCH_SIZE];
    if (count == 0)
        usage_report_error(&usage, "name a binary or a directory");
    if (options->store && (options->output || options->gsym))
        usage_report_error(&usage, "--store and %s cannot be used together",
                           options->output ? "--output" : "--gsym");
    if (!options->output)
        return;
    if (count > 1 || plan_is_tree(inputs[0]))
        usage_report_error(&usage,
                           "--output takes one input file; for many, leave it out or use --store");
    if (!options->arch && object_file_list_slices(inputs[0], arches) > 1)
        usage_report_error(&usage,
                           "%s has several slices; with --output, choose one as in --arch %s",
                           inputs[0], arches[0]);
}

static int run_convert_command(int argc, char **argv)
{
    double start = clock_get_seconds();
    struct batch_options options = {};
    prefix_maps maps = {};
    read_options(argc, argv, &options, &maps);
    check_usage(&options, argc - optind, argv + optind);

    struct batch batch = {.options = &options};
    bool index_uses_stdout = options.output && path_is_standard_output(options.output);
    output_init(&batch.out, index_uses_stdout ? STDERR_FILENO : STDOUT_FILENO);
    for (int i = optind; i < argc; i++)
        plan_add(&batch, argv[i]);
    collisions_resolve(&batch);
    schedule_run(&batch);
    bool ok = summary_finish(&batch, clock_get_seconds() - start);
    ok &= output_finish(&batch.out);
    plan_free(&batch);
    VECTOR_FREE(&maps);
    return ok ? STATUS_DONE : STATUS_FAILED;
}

const struct command convert_command = {
    .summary = "write the index of each binary",
    .usage = &usage,
    .run = run_convert_command,
};
