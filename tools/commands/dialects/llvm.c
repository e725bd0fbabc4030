#include "tools/commands/dialects/llvm.h"

#include "format/object/arch.h"
#include "format/support/hints.h"
#include "format/support/text.h"
#include "tools/commands/common/request_loop.h"
#include "tools/commands/dialects/request.h"
#include "tools/support/report.h"
#include "tools/symbolizer/module_set.h"
#include "tools/symbolizer/standard_input.h"

#include <stdio.h>
#include <unistd.h>

struct llvm_session {
    struct symbolizer symbolizer;
    struct llvm_options options;
    struct llvm_syntax syntax;
    struct printer *printer;
    struct module_set *modules;
    struct error error;
    const struct module *damaged; /* the last one reported, which is not reported again */
    struct frames frames;
    struct symbols symbols;
    VECTOR(symdex_frame) locations;
    struct output module, path, symbol; /* parts of the current request, as C strings */
};

/* JSON carries the error in the response. The other styles have no field for it. */
static void report_failure(struct llvm_session *session, struct response *response,
                           const char *message, bool names_module)
{
    if (session->printer->style == STYLE_JSON)
        response->error = message;
    else if (names_module)
        report_error("%s", message);
    else
        report_error("%s: %s", response->module, message);
}

static struct module *open_module(struct llvm_session *session, bool is_build_id,
                                  struct response *response)
{
    struct error *error = &session->error;
    if (error_is_set(error))
        *error = (struct error){};
    const char *name = response->module, *arch = arch_find_suffix(name);
    if (arch)
        name = string_view_terminate((struct string_view){name, (size_t)(arch - 1 - name)},
                                     &session->path);
    struct module *module = module_set_open(session->modules, is_build_id ? nullptr : name,
                                            is_build_id ? name : nullptr, arch, error);
    if (module)
        return module;
    if (error->system_error)
        report_failure(session, response, strerror(error->system_error), false);
    else if (error_is_set(error))
        report_failure(session, response, error->message,
                       is_build_id || error->code != ERROR_NO_MEMORY);
    return nullptr;
}

/* Without inlines, LLVM gives the innermost location under the name of the covering symbol. */
static symdex_frame flatten_frames(const struct frames *frames)
{
    symdex_frame frame = frames->items[0];
    const symdex_frame *outermost = &frames->items[frames->count - 1];
    if (outermost->flags & SYMDEX_FRAME_SYMBOL) {
        frame.name = outermost->name;
        frame.start_address = outermost->start_address;
        frame.flags |= SYMDEX_FRAME_HAS_START;
    }
    return frame;
}

/* In a WebAssembly module LLVM's symbols have other addresses than its DWARF, so they never
 * replace a function's name. */
static unsigned get_lookup_flags(const struct llvm_session *session, const struct module *module)
{
    bool is_wasm = symdex_get_info(module->index)->flags & SYMDEX_BINARY_WASM;
    unsigned flags = session->options.flags;
    return is_wasm && !(flags & SYMDEX_SHORT_NAMES) ? flags | SYMDEX_DWARF_NAMES : flags;
}

/* Without DWARF, LLVM takes the addresses of a linked WebAssembly module as file offsets. */
static bool get_displacement(struct module *module, uint64_t address, uint64_t *displacement)
{
    const symdex_info *info = symdex_get_info(module->index);
    if (!(info->flags & SYMDEX_BINARY_WASM) || !(info->flags & SYMDEX_BINARY_FIXED) ||
        !(info->missing & SYMDEX_MISSING_DWARF) || !info->segment_count)
        return overlays_choose_section(&module->overlays, address, displacement);
    *displacement = -info->segments[0].file_offset;
    return true;
}

static uint64_t get_link_address(const struct llvm_session *session, const struct module *module,
                                 uint64_t address)
{
    const symdex_info *info = symdex_get_info(module->index);
    if (session->options.has_relative_addresses && info->flags & SYMDEX_BINARY_PE &&
        info->segment_count)
        address += info->segments[0].address;
    return address - session->options.adjustment;
}

static symdex_status find_code(struct llvm_session *session, struct module *module,
                               uint64_t address, struct response *response)
{
    struct frames *frames = &session->frames;
    symdex_status status = SYMDEX_OK;
    uint64_t displacement;
    frames->count = 0;
    if (get_displacement(module, address, &displacement))
        status = module_lookup_frames(module, address + displacement,
                                      get_lookup_flags(session, module), frames);
    frames_rebase(frames, displacement);
    response->frames = frames->count > 0 ? frames->items : &unknown_frame;
    response->frame_count = session->options.inlines ? MAX(frames->count, 1) : 1;
    if (frames->count > 1 && response->frame_count == 1 &&
        session->printer->style != STYLE_LLVM_GNU)
        frames->items[0] = flatten_frames(frames);
    return status;
}

static symdex_status find_locations(struct llvm_session *session, struct module *module,
                                    uint64_t offset, struct response *response)
{
    struct frames *frames = &session->frames;
    unsigned flags = session->options.flags & ~SYMDEX_NEAREST_EITHER;
    session->locations.count = 0;
    for (size_t i = 0; i < session->symbols.count; i++) {
        const symdex_symbol *symbol = &session->symbols.items[i];
        uint64_t address = symbol->address + (offset < symbol->extent ? offset : 0);
        symdex_status status = module_lookup_frames(module, address, flags, frames);
        if (status != SYMDEX_OK)
            return status;
        frames_rebase(frames, overlays_get_displacement(&module->overlays, address));
        if (frames->count > 0 && *frames->items[0].file)
            VECTOR_PUSH(&session->locations, flatten_frames(frames));
    }
    response->frames = session->locations.items;
    response->frame_count = session->locations.count;
    return SYMDEX_OK;
}

static symdex_status query_index(struct llvm_session *session, struct module *module,
                                 const struct dialect_request *request, struct response *response)
{
    struct symbols *symbols = &session->symbols;
    uint64_t address = get_link_address(session, module, request->number);
    uint64_t displacement;
    symdex_status status = module_load_overlays(module);
    if (status != SYMDEX_OK || response->kind == RESPONSE_LOCALS)
        return status;
    if (response->kind == RESPONSE_CODE)
        return find_code(session, module, address, response);
    if (request->symbol.size > 0) {
        const char *name = string_view_terminate(request->symbol, &session->symbol);
        status = module_find_symbols(module, name, symbols);
        if (symbols->count == 0)
            return status;
        if (response->kind == RESPONSE_LOCATIONS)
            return find_locations(session, module, request->number, response);
        address = symbols->items[0].address + request->number;
        displacement = overlays_get_displacement(&module->overlays, symbols->items[0].address);
        if (overlays_get_displacement(&module->overlays, address) != displacement)
            return SYMDEX_OK; /* the offset leaves the symbol's overlay */
    } else if (overlays_choose_section(&module->overlays, address, &displacement)) {
        address += displacement;
    } else {
        return SYMDEX_OK;
    }
    status = module_lookup_symbols(module, address, 0, symbols);
    symbols_rebase(symbols, displacement);
    response->symbols = symbols->items;
    response->symbol_count = symbols->count;
    return status;
}

/* LLVM prints a build ID in upper case and whole bytes. */
static const char *format_build_id(struct string_view id, struct output *buffer)
{
    buffer->bytes.count = 0;
    if (id.size % 2)
        output_write_char(buffer, '0');
    for (size_t i = 0; i < id.size; i++)
        output_write_char(buffer, (char)ascii_to_upper(id.text[i]));
    return output_terminate(buffer);
}

static void print_result(struct llvm_session *session, const struct dialect_request *request)
{
    const struct llvm_options *options = &session->options;
    bool is_named = request->symbol.size > 0;
    bool is_build_id = options->build_id || request->is_build_id;
    struct response response = {
        .kind = is_named && request->kind == RESPONSE_CODE ? RESPONSE_LOCATIONS : request->kind,
        .module = options->binary,
        .has_address = !is_named,
        .address = request->number,
        .name = request->symbol};
    struct string_view module_name =
        options->build_id ? string_view_create(options->build_id) : request->module;
    if (is_build_id)
        response.module = format_build_id(module_name, &session->module);
    else if (!options->binary)
        response.module = string_view_terminate(module_name, &session->module);

    struct module *module = open_module(session, is_build_id, &response);
    response.index = module ? module->index : nullptr;
    symdex_status status = module ? query_index(session, module, request, &response) : SYMDEX_OK;
    if (status != SYMDEX_OK &&
        (module != session->damaged || session->printer->style == STYLE_JSON)) {
        report_failure(session, &response, module_handle_error(module, status), false);
        session->damaged = module;
    }
    if (!module && response.kind == RESPONSE_CODE && !options->inlines) {
        response.frames = &unknown_frame;
        response.frame_count = 1;
    }
    printer_print(session->printer, &response);
}

static void print_unknown(struct llvm_session *session, const char *module)
{
    struct response response = {.module = module, .frames = &unknown_frame, .frame_count = 1};
    printer_print(session->printer, &response);
}

/* perf and faddr2line end each request with a comma, and know only binutils' response to it. */
static bool handle_comma(struct llvm_session *session, struct string_view line)
{
    struct printer *printer = session->printer;
    if (line.size != 1 || line.text[0] != ',' || !session->options.is_addr2line ||
        printer->style != STYLE_LLVM_GNU || printer->verbose)
        return false;
    printer->style = STYLE_BINUTILS;
    printer_print(printer, &(struct response){.has_address = true});
    printer->style = STYLE_LLVM_GNU;
    return true;
}

static void handle_request(void *context, const struct line *line)
{
    struct llvm_session *session = context;
    struct string_view text = string_view_trim(line->bytes);
    if (text.size == 0) { /* a client's way to ask whether the process is responsive */
        print_unknown(session, "");
        return;
    }
    if (handle_comma(session, text))
        return;
    struct dialect_request request;
    const char *parse_error = nullptr;
    if (!llvm_request_parse_spaced(text, session->syntax, &request) ||
        access(string_view_terminate(request.module, &session->module), F_OK) != 0)
        parse_error = llvm_request_parse(text, session->syntax, &request);
    if (line->cut)
        parse_error = "the line is longer than 1 MiB";
    if (!parse_error) {
        print_result(session, &request);
        return;
    }
    text = request_get_excerpt(text);
    report_error("'%.*s': %s", (int)text.size, text.text, parse_error);
    const char *module = session->options.binary;
    if (!module)
        module = request.is_build_id ? "" : string_view_terminate(request.module, &session->module);
    print_unknown(session, module);
}

static void reopen_modules(void *context)
{
    struct llvm_session *session = context;
    module_set_destroy(session->modules);
    session->modules = module_set_create(&session->symbolizer, &session->symbolizer.options);
    session->damaged = nullptr;
}

/* A binary on the command line has to be there before the first request. */
static bool open_binary(struct llvm_session *session)
{
    struct printer *printer = session->printer;
    struct response response = {.module = session->options.binary, .has_address = true};
    struct error error = {};
    if (!standard_input_capture(response.module, &error)) {
        report_error("%s", error.message);
        return false;
    }
    if (open_module(session, false, &response))
        return true;
    if (response.error) {
        printer_print(printer, &response);
        fwrite(output_get_text(&printer->output), 1, printer->output.bytes.count, stdout);
    }
    return false;
}

int llvm_serve(const struct llvm_options *options, struct printer *printer, int count,
               char **arguments)
{
    struct llvm_session session = {
        .options = *options,
        .syntax = {options->is_addr2line, options->binary || options->build_id},
        .printer = printer,
        .symbolizer = {.options = options->resolve, .may_defer = true}};
    session.modules = module_set_create(&session.symbolizer, &options->resolve);
    struct output *buffers[] = {&session.module, &session.path, &session.symbol};
    for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
        output_init(buffers[i], OUTPUT_MEMORY);

    bool served = !options->binary || open_binary(&session);
    printer->in_array = printer->style == STYLE_JSON && count > 0;
    served = served && serve_requests(&(struct server){&session.symbolizer, printer, handle_request,
                                                       reopen_modules, &session, nullptr, nullptr},
                                      1, count, arguments);

    for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
        output_deinit(buffers[i]);
    VECTOR_FREE(&session.locations);
    symbols_deinit(&session.symbols);
    frames_deinit(&session.frames);
    module_set_destroy(session.modules);
    symbolizer_deinit(&session.symbolizer);
    return served ? STATUS_DONE : STATUS_FAILED;
}
