#include "tools/commands/commands.h"
#include "tools/commands/common/module_options.h"
#include "tools/print/listing.h"
#include "tools/print/view.h"

#include <unistd.h>

enum { OPTION_CODE = OPTION_OWN, OPTION_DATA, OPTION_NO_DEMANGLE, OPTION_JSON };

static const struct command_option options[] = {
    {OPTION_CODE, "code", nullptr, "list only functions"},
    {OPTION_DATA, "data", nullptr, "list only variables"},
    {OPTION_NO_DEMANGLE, "no-demangle", nullptr, "print names as the linker has them"},
    {OPTION_JSON, "json", nullptr, "print one line of JSON a symbol"},
    BUILD_ID_OPTION,
    RESOLVE_OPTIONS,
    {},
};

static const struct command_usage usage = {
    .name = "symbols",
    .operands = "FILE [PATTERN...]",
    .description = "Lists symbols in address order: address and size in hex, T for code or D for "
                   "data (in lower case if local), the name, and where a variable is declared. "
                   "FILE is an index or a binary.\n\n" PATTERN_HELP,
    .options = options,
    .examples = "symdex symbols app.symdex\n"
                "symdex symbols --code app '*alloc*'",
};

static symdex_status write_symbols(struct listing *listing, const symdex *index, bool code,
                                   bool data)
{
    const symdex_info *info = symdex_get_info(index);
    listing->address_digits = info->address_size == 4 ? 8 : 16;
    for (size_t i = 0; i < info->symbol_count && !listing->output.error; i++) {
        symdex_symbol symbol;
        symdex_status status = symdex_get_symbol(index, i, &symbol);
        if (status != SYMDEX_OK)
            return status;
        bool is_selected = symbol.flags & SYMDEX_SYMBOL_CODE ? code : data;
        if (is_selected && name_filter_passes(&listing->names, symbol.name))
            listing_write_symbol(listing, &symbol);
    }
    return SYMDEX_OK;
}

static int run_symbols_command(int argc, char **argv)
{
    struct listing listing = {};
    struct resolve_options resolve = {};
    const char *build_id = nullptr;
    bool code = false, data = false, keep_mangled = false;
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;) {
        code |= key == OPTION_CODE;
        data |= key == OPTION_DATA;
        keep_mangled |= key == OPTION_NO_DEMANGLE;
        listing.json |= key == OPTION_JSON;
        if (key == OPTION_BUILD_ID)
            build_id = optarg;
        resolve_option_apply(key, optarg, &resolve);
    }
    [[gnu::cleanup(symbolizer_deinit)]] struct symbolizer symbolizer = {.options = resolve};
    struct module *module = operand_module_open(&usage, argc, argv, build_id, &symbolizer);
    if (!module)
        return STATUS_FAILED;

    output_init(&listing.output, STDOUT_FILENO);
    name_filter_init(&listing.names, argv + optind, (size_t)(argc - optind), keep_mangled);
    symdex_status status = overlays_load(&listing.overlays, module->index);
    if (status == SYMDEX_OK)
        status = write_symbols(&listing, module->index, code || !data, data || !code);
    overlays_deinit(&listing.overlays);
    bool ok =
        view_finish(&listing.output, module, status) && name_filter_check(&listing.names, "symbol");
    name_filter_deinit(&listing.names);
    return ok ? STATUS_DONE : STATUS_FAILED;
}

const struct command symbols_command = {
    .summary = "list symbols in address order",
    .usage = &usage,
    .run = run_symbols_command,
};
