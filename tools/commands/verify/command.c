#include "convert/container/container.h"
#include "convert/fingerprint.h"
#include "format/index/layout.h"
#include "format/support/vector.h"
#include "query/locate/confirm.h"
#include "query/locate/locate.h"
#include "tools/commands/commands.h"
#include "tools/commands/common/module_options.h"
#include "tools/commands/common/output_options.h"
#include "tools/commands/verify/crosscheck.h"
#include "tools/support/escape.h"
#include "tools/support/library_error.h"
#include "tools/symbolizer/standard_input.h"

#include <inttypes.h>
#include <unistd.h>

enum { OPTION_AGAINST = OPTION_OWN, OPTION_SHOW };

static const struct command_option options[] = {
    {OPTION_AGAINST, "against", "BINARY",
     "also recompute every result from this binary's DWARF and symbols, through libdw"},
    {OPTION_SHOW, "show", "N", "print at most this many differences (default: 20)"},
    {OPTION_PREFIX_MAP, "prefix-map", "OLD=NEW",
     "the index was converted with this map; may be repeated"},
    {'q', "quiet", nullptr, "print nothing about an index that passes"},
    DEBUG_FILE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "verify",
    .operands = "INDEX...\nINDEX --against=BINARY",
    .description = "Checks every checksum and invariant of each index. INDEX may be a binary that "
                   "has one; nothing is converted or downloaded.\n\n"
                   "With --against, it fails if any result differs, and also if the installed "
                   "libdw cannot read the binary.",
    .options = options,
    .examples = "symdex verify app.symdex\n"
                "symdex verify app.symdex --against app.debug",
};

struct verify_command {
    struct resolve_options resolve;
    const char *against;
    uint64_t difference_limit;
    prefix_maps maps;
    bool quiet;
    bool has_skipped_index; /* the search skipped an unusable index before it found this one */
    struct output output;
};

static void read_options(int argc, char **argv, struct verify_command *command)
{
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;) {
        if (key == OPTION_AGAINST)
            command->against = optarg;
        else if (key == OPTION_SHOW)
            command->difference_limit =
                option_parse_number(&usage, "--show", optarg, 0, UINT32_MAX);
        else if (key == OPTION_PREFIX_MAP)
            option_parse_prefix_map(&usage, optarg, &command->maps);
        else if (key == 'q')
            command->quiet = true;
        else
            resolve_option_apply(key, optarg, &command->resolve);
    }
    if (optind == argc)
        usage_report_error(&usage, "name an index");
    if (command->resolve.dwp && !command->against)
        usage_report_error(&usage, "--dwp needs --against");
    if (command->against && argc - optind > 1)
        usage_report_error(&usage, "--against takes one index");
}

static void write_summary(struct verify_command *command, const symdex *index,
                          const struct crosscheck_report *report)
{
    struct output *output = &command->output;
    output_write_text(output, symdex_get_info(index)->path);
    output_write_string(output, ": intact");
    if (report) {
        output_format(output,
                      "; libdw %s agrees on %" PRIu64 " address ranges and %" PRIu64 " symbols",
                      report->version, report->ranges, report->symbols);
        if (report->unchecked)
            output_format(output, " (PLT stubs not checked: %" PRIu64 ")", report->unchecked);
        if (report->overlay_count)
            output_format(output, " (overlays whose lines are not checked: %zu)",
                          report->overlay_count);
    }
    output_write_char(output, '\n');
}

static symdex_status confirm_all_bytes(const symdex *index, const struct object_file *binary,
                                       symdex_error *public_error)
{
    struct error error = {};
    struct fingerprint actual;
    if (!fingerprint_compute_decompressed(binary, FINGERPRINT_FULL, &error, &actual))
        return public_error_from(&error, public_error);
    return index_match_fingerprint(index, binary, &actual, public_error);
}

static bool compare_with_binary(struct verify_command *command, const symdex *index,
                                struct error *error, struct crosscheck_report *report)
{
    struct convert_options convert_options = {.debug_directories =
                                                  command->resolve.debug_directories,
                                              .debug_file = command->resolve.debug_file,
                                              .dwp = command->resolve.dwp,
                                              .prefix_maps = command->maps.items,
                                              .prefix_map_count = command->maps.count};
    struct object_file binary;
    if (!standard_input_capture(command->against, error) ||
        !container_open_object(command->against, command->resolve.arch, error, &binary))
        return false;
    bool checked = crosscheck_index(index, &binary, &convert_options, command->difference_limit,
                                    &command->output, error, report);
    /* After the comparison, whose list of differences says more than a fingerprint's mismatch. */
    symdex_error public_error;
    if (checked && report->differences == 0 &&
        confirm_all_bytes(index, &binary, &public_error) != SYMDEX_OK)
        checked = error_set_from_library(error, &public_error);
    object_file_close(&binary);
    if (!checked || report->differences == 0)
        return checked;
    return error_set(error, ERROR_MISMATCH, "%s differs from %s in %" PRIu64 " place%s%s",
                     symdex_get_info(index)->path, command->against, report->differences,
                     report->differences == 1 ? "" : "s",
                     index_is_incomplete(symdex_get_info(index)->missing)
                         ? "; it is incomplete (see `symdex info`)"
                         : "");
}

/* The search compared only a sample of the code, if `path` is a binary. */
static symdex_status confirm_binary(const struct verify_command *command, const char *path,
                                    const symdex *index, symdex_error *public_error)
{
    struct error open_error = {};
    struct object_file binary;
    if (!container_open_object(path, command->resolve.arch, &open_error, &binary))
        return open_error.system_error ? public_error_from(&open_error, public_error) : SYMDEX_OK;
    symdex_status status = confirm_all_bytes(index, &binary, public_error);
    object_file_close(&binary);
    return status;
}

static void report_skipped_index(void *context, const char *message)
{
    ((struct verify_command *)context)->has_skipped_index = true;
    report_error("%s", message);
}

/* As symdex_open, for a binary in a container too. */
static symdex_status open_index(const char *path, const symdex_options *open_options,
                                symdex_error *public_error, symdex **index)
{
    if (!container_is_required(path))
        return symdex_open(path, open_options, public_error, index);
    struct error error = {};
    struct object_file binary;
    if (!standard_input_capture(path, &error) ||
        !container_open_object(path, open_options->arch, &error, &binary))
        return public_error_from(&error, public_error);
    symdex_status status = index_find_for_binary(
        &binary, open_options, fingerprint_compute_decompressed, public_error, index);
    object_file_close(&binary);
    return status;
}

static bool verify_index(struct verify_command *command, const char *path)
{
    symdex_options open_options = {.size = sizeof open_options,
                                   .flags = SYMDEX_OPEN_PRELOAD,
                                   .arch = command->resolve.arch,
                                   .debug_directories = command->resolve.debug_directories,
                                   .warn = report_skipped_index,
                                   .context = command};
    symdex *index = nullptr;
    symdex_error public_error;
    struct error error = {};
    struct crosscheck_report report = {};
    if (open_index(path, &open_options, &public_error, &index) != SYMDEX_OK ||
        symdex_verify(index, &public_error) != SYMDEX_OK ||
        confirm_binary(command, path, index, &public_error) != SYMDEX_OK)
        error_set_from_library(&error, &public_error);
    else if ((!command->against || compare_with_binary(command, index, &error, &report)) &&
             !command->quiet)
        write_summary(command, index, command->against ? &report : nullptr);
    symdex_close(index);
    output_flush(&command->output);
    if (error_is_set(&error))
        report_error("%s", error.message);
    return !error_is_set(&error);
}

static int run_verify_command(int argc, char **argv)
{
    struct verify_command command = {.difference_limit = 20};
    read_options(argc, argv, &command);
    output_init(&command.output, STDOUT_FILENO);
    bool passed = true;
    for (int i = optind; i < argc; i++)
        passed &= verify_index(&command, argv[i]);
    VECTOR_FREE(&command.maps);
    return output_finish(&command.output) && passed && !command.has_skipped_index ? STATUS_DONE
                                                                                  : STATUS_FAILED;
}

const struct command verify_command = {
    .summary = "check an index, alone or against its binary",
    .usage = &usage,
    .run = run_verify_command,
};
