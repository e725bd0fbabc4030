#include "tools/commands/common/address_space_options.h"

#include "tools/support/scan.h"
#include "tools/symbolizer/maps.h"

#include <limits.h>
#include <unistd.h>

static bool scan_comma(struct scan *scan)
{
    scan_blanks(scan);
    bool found = scan_text(scan, ",");
    scan_blanks(scan);
    return found;
}

static symdex_mapping parse_mapping_option(const struct command_usage *usage, const char *text)
{
    symdex_mapping mapping = {.permissions = SYMDEX_EXECUTE};
    struct scan scan = scan_create(string_view_trim(string_view_create(text)));
    bool parsed = scan_hex(&scan, &mapping.start) && (scan_comma(&scan) || scan_text(&scan, "-")) &&
                  scan_hex(&scan, &mapping.limit) && scan_comma(&scan) &&
                  scan_hex(&scan, &mapping.file_offset);
    if (parsed && scan_get_size(scan) > 0)
        parsed = scan_comma(&scan) &&
                 permissions_parse(scan.start, scan_get_size(scan), &mapping.permissions);
    if (!parsed)
        usage_report_error(usage, "--mapping takes START,LIMIT,OFFSET in hex, not '%s'", text);
    if (mapping.limit <= mapping.start)
        usage_report_error(usage, "--mapping takes a LIMIT above START, not a size: '%s'", text);
    return mapping;
}

static void set_kind(const struct command_usage *usage, enum address_space_kind kind,
                     struct address_space_options *options)
{
    static const char *const names[] = {
        [SPACE_OFFSETS] = "--file-offset", [SPACE_BASE] = "--base", [SPACE_KERNEL] = "--stext",
        [SPACE_MAPPING] = "--mapping",     [SPACE_MAPS] = "--maps", [SPACE_PROCESS] = "--pid",
    };
    if (options->kind == kind)
        usage_report_error(usage, "%s can be given only once", names[kind]);
    if (options->kind != SPACE_LINKED)
        usage_report_error(usage, "%s and %s exclude each other", names[options->kind],
                           names[kind]);
    options->kind = kind;
}

bool runtime_option_apply(const struct command_usage *usage, int key, const char *value,
                          struct address_space_options *options)
{
    switch (key) {
    case OPTION_BASE:
        set_kind(usage, SPACE_BASE, options);
        options->address = option_parse_address(usage, "--base", value);
        return true;
    case OPTION_STEXT:
        set_kind(usage, SPACE_KERNEL, options);
        options->address = option_parse_address(usage, "--stext", value);
        if (options->address == 0)
            usage_report_error(usage, "--stext is 0, which /proc/kallsyms shows to all but root");
        return true;
    case OPTION_MAPPING:
        set_kind(usage, SPACE_MAPPING, options);
        options->mapping = parse_mapping_option(usage, value);
        return true;
    case OPTION_FILE_OFFSET:
        set_kind(usage, SPACE_OFFSETS, options);
        return true;
    case OPTION_MAPS:
        set_kind(usage, SPACE_MAPS, options);
        options->maps = value;
        return true;
    case OPTION_PID:
        set_kind(usage, SPACE_PROCESS, options);
        options->pid = (unsigned)option_parse_number(usage, "--pid", value, 1, INT_MAX);
        return true;
    case OPTION_SYSROOT:
        options->locator.sysroot = value;
        return true;
    default:
        return false;
    }
}

/* Leading operands that are no addresses are copies of the process's binaries. */
static struct address_space *open_process(int argc, char **argv,
                                          struct address_space_options *options,
                                          struct symbolizer *symbolizer, struct error *error)
{
    uint64_t address;
    while (optind < argc &&
           !address_parse(string_view_trim(string_view_create(argv[optind])), &address) &&
           (options->locator.binaries.count == 0 || access(argv[optind], F_OK) == 0))
        VECTOR_PUSH(&options->locator.binaries, argv[optind++]);
    struct address_space *space = address_space_create_for_process(options, symbolizer, error);
    VECTOR_FREE(&options->locator.binaries);
    return space;
}

struct address_space *operand_space_open(const struct command_usage *usage, int argc, char **argv,
                                         const char *build_id,
                                         struct address_space_options *options,
                                         struct symbolizer *symbolizer)
{
    struct error error = {};
    struct address_space *space;
    if (address_space_is_process(options)) {
        if (build_id)
            usage_report_error(usage, "--build-id names one binary, and a process has many");
        space = open_process(argc, argv, options, symbolizer, &error);
    } else {
        if (options->locator.sysroot)
            usage_report_error(usage, "--sysroot needs --maps or --pid");
        const char *path = build_id ? build_id : argv[optind];
        struct module *module = operand_module_open(usage, argc, argv, build_id, symbolizer);
        if (!module)
            return nullptr;
        options->build_id = build_id;
        space = address_space_create_for_module(module, path, options, &error);
    }
    if (!space)
        report_error("%s", error.message);
    return space;
}
