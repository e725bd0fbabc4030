#include "tools/commands/dialects/gnu.h"

#include "tools/commands/common/request_loop.h"
#include "tools/commands/dialects/request.h"
#include "tools/support/report.h"
#include "tools/symbolizer/name_resolver.h"
#include "tools/symbolizer/retry.h"

struct gnu_session {
    struct symbolizer symbolizer;
    struct gnu_options options;
    struct printer *printer;
    struct module *module;    /* nullptr once it has been replaced by something unreadable */
    bool has_reported_damage; /* of `module` */
    struct retry_timer retry_timer;
    uint64_t address_mask;
    symdex_section section; /* of -j, in which addresses are offsets */
    struct names names;
    struct frames frames;

    struct output symbol;
};

/* Closes the current module, and takes ownership of `module`, which may be nullptr. */
static bool set_module(struct gnu_session *session, struct module *module)
{
    const struct gnu_options *options = &session->options;
    names_deinit(&session->names);
    module_close(session->module);
    session->module = module;
    session->has_reported_damage = false;
    retry_schedule(&session->retry_timer, module);
    if (!module)
        return false;
    const symdex *index = session->module->index;
    bool is_narrow = symdex_get_info(index)->address_size == 4;
    session->printer->address_digits = is_narrow ? 8 : 16;
    session->address_mask = is_narrow ? UINT32_MAX : UINT64_MAX;
    session->section = (symdex_section){};
    return !options->section || names_require_section(&session->names, module, options->binary,
                                                      options->section, &session->section);
}

static bool open_binary(struct gnu_session *session)
{
    struct error error = {};
    struct module *module =
        module_open(&session->symbolizer, session->options.binary, nullptr, &error);
    if (!module)
        report_error("%s", error.message);
    return set_module(session, module);
}

static void reopen_binary(void *context)
{
    open_binary(context);
}

/* An overwritten index stays open, so that serve_requests sees it and discards the pending
 * responses. */
static void retry_binary(struct gnu_session *session)
{
    if (!retry_timer_poll(&session->retry_timer) ||
        symbolizer_poll_overwritten(&session->symbolizer))
        return;
    struct module *module =
        retry_open_module(&session->symbolizer, session->module, session->options.binary, nullptr,
                          &session->symbolizer.options);
    if (module)
        set_module(session, module);
}

static bool is_mangled(const char *name)
{
    return name[0] == '_' && name[1] == 'Z';
}

/* gcc gives a C++ function with internal linkage only its short name. The symbol has the rest. */
static symdex_status complete_name(struct gnu_session *session, uint64_t address,
                                   symdex_frame *frame)
{
    if (!session->printer->functions || is_mangled(frame->name) ||
        (frame->flags & (SYMDEX_FRAME_INLINED | SYMDEX_FRAME_SYMBOL)))
        return SYMDEX_OK;
    symdex_symbol symbol;
    symdex_status status = module_find_function_symbol(session->module, address, &symbol);
    if (symbol.name && is_mangled(symbol.name))
        frame->name = symbol.name;
    return status;
}

static symdex_status query_index(struct gnu_session *session, const struct dialect_request *request,
                                 struct response *response)
{
    struct overlays *overlays = &session->module->overlays;
    symdex_status status = module_load_overlays(session->module);
    if (status != SYMDEX_OK)
        return status;
    uint64_t address, displacement;
    if (request->symbol.size > 0) {
        const char *name = string_view_terminate(request->symbol, &session->symbol);
        status = names_find_symbols(&session->names, session->module, name);
        if (session->names.found.count == 0)
            return status;
        uint64_t start = session->names.found.items[0].address;
        displacement = overlays_get_displacement(overlays, start);
        response->address = (start - displacement + request->number) & session->address_mask;
        address = response->address + displacement;
        if (overlays_get_displacement(overlays, address) != displacement)
            return SYMDEX_OK; /* the offset leaves the symbol's overlay */
    } else if (session->options.section) {
        if (response->address >= session->section.size)
            return SYMDEX_OK;
        address = session->section.address + response->address;
    } else {
        if (!overlays_choose_section(overlays, response->address, &displacement))
            return SYMDEX_OK;
        address = response->address + displacement;
    }
    struct frames *frames = &session->frames;
    status = module_lookup_frames(session->module, address, SYMDEX_DWARF_NAMES, frames);
    if (frames->count == 0)
        return status;
    size_t count = session->options.inlines ? frames->count : 1;
    status = complete_name(session, address, &frames->items[count - 1]);
    response->frames = frames->items;
    response->frame_count = status == SYMDEX_OK ? count : 0;
    return status;
}

/* What is neither an address nor a symbol is headed as address 0, but never looked up there: in a
 * kernel module 0 is code, and a client's end mark would get a result. */
static void handle_request(void *context, const struct line *line)
{
    struct gnu_session *session = context;
    struct response response = {.has_address = true};
    struct dialect_request request;
    retry_binary(session);
    if (gnu_request_parse(string_view_trim(line->bytes), &request) && !line->cut) {
        response.address = request.symbol.size > 0 ? 0 : request.number & session->address_mask;
        symdex_status status =
            session->module ? query_index(session, &request, &response) : SYMDEX_OK;
        if (status != SYMDEX_OK && !session->has_reported_damage)
            report_error("%s: %s", session->options.binary,
                         module_handle_error(session->module, status));
        session->has_reported_damage |= status != SYMDEX_OK;
    }
    printer_print(session->printer, &response);
}

int gnu_serve(const struct gnu_options *options, struct printer *printer, int count,
              char **arguments)
{
    struct gnu_session session = {
        .options = *options, .printer = printer, .symbolizer = {.may_defer = true}};
    output_init(&session.symbol, OUTPUT_MEMORY);
    bool served = open_binary(&session) &&
                  serve_requests(&(struct server){&session.symbolizer, printer, handle_request,
                                                  reopen_binary, &session, nullptr, nullptr},
                                 1, count, arguments);
    output_deinit(&session.symbol);

    frames_deinit(&session.frames);
    names_deinit(&session.names);
    symbolizer_deinit(&session.symbolizer);
    return served ? STATUS_DONE : STATUS_FAILED;
}
