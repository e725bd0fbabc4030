#include "tools/commands/addresses/function_names.h"
#include "tools/commands/commands.h"
#include "tools/commands/common/module_options.h"
#include "tools/commands/common/output_options.h"
#include "tools/print/response.h"
#include "tools/print/view.h"
#include "tools/support/scan.h"

#include <inttypes.h>
#include <unistd.h>

enum { OPTION_JSON = OPTION_OWN, OPTION_FILE_OFFSETS, OPTION_RELATIVE_PATHS };

static const struct command_option options[] = {
    {OPTION_JSON, "json", nullptr, "print one line of JSON a range"},
    {OPTION_FILE_OFFSETS, "file-offset", nullptr,
     "print offsets in the binary's file, as uprobes take them"},
    NO_DEMANGLE_OPTION,
    {OPTION_RELATIVE_PATHS, "relative-paths", nullptr, "leave the build directory out of paths"},
    COLOR_OPTION,
    BUILD_ID_OPTION,
    RESOLVE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "addresses",
    .operands = "FILE LOCATION...",
    .description =
        "Prints the address ranges of a source line or a function, every inlined copy included. "
        "Each result is 0xSTART-0xEND, with END excluded, and the inline chain at START. FILE is "
        "an index or a binary.\n\n"
        "A LOCATION is SOURCE:LINE, where SOURCE is the last components of a path; or a "
        "function's linkage, source or demangled name.",
    .options = options,
    .examples = "symdex addresses app parser.c:123\n"
                "symdex addresses --file-offset app 'ns::Parser::parse'",
};

struct range_listing {
    struct module *module;
    const char *path; /* the operand or the build ID */
    unsigned flags;
    bool has_file_offsets;
    struct printer printer;
    struct output output;
    struct frames frames;
    /* Of the current location. */
    const char *location;
    size_t range_count;
    uint32_t next_line;
    struct error error;
};

/* Replaces the link-time addresses in `response` with file offsets. */
static bool translate_to_file_offsets(struct range_listing *listing, struct response *response)
{
    const symdex_info *info = symdex_get_info(listing->module->index);
    uint64_t start = response->link_address, size = response->end_address - start;
    size_t match_count = 0;
    for (size_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        uint64_t offset = start - segment->address;
        if (offset < segment->file_size && size <= segment->file_size - offset) {
            response->address = segment->file_offset + offset;
            response->end_address = response->address + size;
            match_count++;
        }
    }
    return match_count == 1 ||
           error_set(&listing->error, ERROR_NOT_FOUND,
                     "0x%" PRIx64 " has no file offset, because %zu segments load it", start,
                     match_count);
}

static void print_response(struct range_listing *listing, struct response *response)
{
    struct output *text = &listing->printer.output;
    response->module = listing->path;
    response->location = listing->location;
    printer_print(&listing->printer, response);
    output_write_bytes(&listing->output, text->bytes.items, text->bytes.count);
    text->bytes.count = 0;
}

static int print_range(void *context, const symdex_range *range)
{
    struct range_listing *listing = context;
    uint64_t displacement = overlays_get_displacement(&listing->module->overlays, range->start);
    struct response response = {.index = listing->module->index,
                                .has_address = true,
                                .address = range->start - displacement,
                                .link_address = range->start - displacement,
                                .end_address = range->end - displacement,
                                .frames = range->frames,
                                .frame_count = range->count};
    if (displacement) {
        listing->frames.count = 0;
        VECTOR_APPEND(&listing->frames, range->frames, range->count);
        frames_rebase(&listing->frames, displacement);
        response.frames = listing->frames.items;
    }
    listing->range_count++;
    if (!listing->has_file_offsets || translate_to_file_offsets(listing, &response))
        print_response(listing, &response);
    return listing->output.error;
}

/* Removes ":DIGITS" from the end of `text`, and returns the digits. They are empty if it has none.
 */
static struct string_view pop_number(struct scan *text)
{
    struct scan rest = *text;
    struct string_view digits = scan_back_while(&rest, ascii_is_digit);
    scan_back_blanks(&rest);
    if (digits.size == 0 || !scan_back_text(&rest, ":"))
        return (struct string_view){};
    scan_back_blanks(&rest);
    *text = rest;
    return digits;
}

/* Splits SOURCE:LINE. A column and a final colon, as compilers print them, are ignored. */
static bool parse_source_line(const char *location, struct string_view *file,
                              struct string_view *line)
{
    struct scan text = scan_create(string_view_create(location));
    scan_back_text(&text, ":");
    *line = pop_number(&text);
    struct string_view before_column = pop_number(&text);
    if (before_column.size > 0)
        *line = before_column;
    *file = scan_get_view(text);
    return line->size > 0;
}

static void explain_missing_line(struct range_listing *listing, const char *file, uint64_t line,
                                 symdex_status status)
{
    const symdex_info *info = symdex_get_info(listing->module->index);
    struct error *error = &listing->error;
    if (info->detail == SYMDEX_DETAIL_FUNCTIONS)
        error_set(error, ERROR_NOT_FOUND, "an index of --detail=functions has no lines");
    else if (info->missing & SYMDEX_MISSING_DWARF && status == SYMDEX_NOT_FOUND)
        error_set(error, ERROR_NOT_FOUND, "%s has no DWARF, and so no lines", listing->path);
    else if (status == SYMDEX_NOT_FOUND)
        error_set(error, ERROR_NOT_FOUND, "no source path matches '%s'", file);
    else if (listing->next_line)
        error_set(error, ERROR_NOT_FOUND,
                  "line %" PRIu64 " has no code; the next line with code is %s:%" PRIu32, line,
                  file, listing->next_line);
    else
        error_set(error, ERROR_NOT_FOUND, "line %" PRIu64 " has no code, and no later line has",
                  line);
}

static symdex_status print_line_ranges(struct range_listing *listing, struct string_view source,
                                       struct string_view digits)
{
    uint64_t line;
    if (!number_parse(digits, 10, &line) || line == 0 || line > UINT32_MAX) {
        error_set(&listing->error, ERROR_INVALID_ARGUMENT,
                  "a line number must be from 1 to %" PRIu32, UINT32_MAX);
        return SYMDEX_OK;
    }
    char *file = string_copy_prefix(source.text, source.size);
    symdex_status status =
        symdex_find_line(listing->module->index, file, (uint32_t)line, listing->flags, print_range,
                         listing, &listing->next_line);
    if (status == SYMDEX_NOT_FOUND || (status == SYMDEX_OK && listing->range_count == 0)) {
        explain_missing_line(listing, file, line, status);
        status = SYMDEX_OK;
    }
    free(file);
    return status;
}

static symdex_status print_function_ranges(struct range_listing *listing)
{
    symdex_status status = find_function_ranges(listing->module->index, listing->location,
                                                listing->flags, print_range, listing);
    if (status == SYMDEX_OK && listing->range_count == 0)
        error_set(&listing->error, ERROR_NOT_FOUND, "no function of that name has code%s",
                  strpbrk(listing->location, "(:") ? "; try its unqualified name, or SOURCE:LINE"
                                                   : "");
    return status;
}

/* Returns false if `operand` has no complete result. `*status` is that of the index. */
static bool print_location(struct range_listing *listing, const char *operand,
                           symdex_status *status)
{
    struct string_view text = string_view_trim(string_view_create(operand)), file, line;
    char *location = string_copy_prefix(text.text, text.size);
    listing->location = location;
    listing->range_count = listing->next_line = 0;
    listing->error = (struct error){};
    *status = parse_source_line(location, &file, &line) ? print_line_ranges(listing, file, line)
                                                        : print_function_ranges(listing);
    if (error_is_set(&listing->error)) {
        struct response response = {.error = listing->error.message,
                                    .next_line = listing->range_count ? 0 : listing->next_line};
        if (listing->printer.style == STYLE_JSON)
            print_response(listing, &response);
        output_flush(&listing->output);
        report_error("%s: %s", location, response.error);
    }
    free(location);
    return !error_is_set(&listing->error);
}

static bool print_locations(struct range_listing *listing, int count, char **operands)
{
    const symdex_info *info = symdex_get_info(listing->module->index);
    if (listing->has_file_offsets &&
        (info->flags & SYMDEX_BINARY_RELOCATABLE || !(info->flags & SYMDEX_BINARY_FILE_OFFSETS))) {
        report_error("%s: %s", listing->path,
                     info->flags & SYMDEX_BINARY_RELOCATABLE
                         ? "a relocatable file has no segments, which --file-offset needs"
                         : "a debug file has no file offsets; name the binary itself");
        return false;
    }
    printer_init(&listing->printer);
    output_init(&listing->output, STDOUT_FILENO);
    bool ok = true;
    symdex_status status = module_load_overlays(listing->module);
    for (int i = 0; i < count && status == SYMDEX_OK && !listing->output.error; i++)
        ok &= print_location(listing, operands[i], &status);
    frames_deinit(&listing->frames);
    printer_deinit(&listing->printer);
    return view_finish(&listing->output, listing->module, status) && ok;
}

static int run_addresses_command(int argc, char **argv)
{
    struct range_listing listing = {.printer = {.languages = DEMANGLE_ALL, .functions = true}};
    struct resolve_options resolve = {};
    const char *build_id = nullptr;
    enum color_choice color = {};
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;) {
        if (key == OPTION_JSON)
            listing.printer.style = STYLE_JSON;
        else if (key == OPTION_FILE_OFFSETS)
            listing.has_file_offsets = true;
        else if (key == OPTION_NO_DEMANGLE)
            listing.printer.languages = 0;
        else if (key == OPTION_RELATIVE_PATHS)
            listing.flags |= SYMDEX_RELATIVE_PATHS;
        else if (key == OPTION_COLOR)
            color = option_parse_color(&usage, optarg);
        else if (key == OPTION_BUILD_ID)
            build_id = optarg;
        else
            resolve_option_apply(key, optarg, &resolve);
    }
    if (argc - optind == (build_id ? 0 : 1))
        usage_report_error(&usage, "name a location: SOURCE:LINE, or a function");
    [[gnu::cleanup(symbolizer_deinit)]] struct symbolizer symbolizer = {.options = resolve};
    listing.module = operand_module_open(&usage, argc, argv, build_id, &symbolizer);
    if (!listing.module)
        return STATUS_FAILED;
    listing.path = build_id ? build_id : argv[optind - 1];
    listing.printer.color = color_is_enabled(color, STDOUT_FILENO);
    return print_locations(&listing, argc - optind, argv + optind) ? STATUS_DONE : STATUS_FAILED;
}

const struct command addresses_command = {
    .summary = "print the address ranges of a source line or a function",
    .usage = &usage,
    .run = run_addresses_command,
};
