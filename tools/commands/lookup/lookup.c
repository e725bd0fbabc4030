#include "tools/commands/lookup/lookup.h"

#include "convert/container/container.h"
#include "format/support/text.h"
#include "tools/commands/common/request_loop.h"
#include "tools/commands/lookup/request.h"
#include "tools/support/number.h"
#include "tools/support/report.h"
#include "tools/symbolizer/frame_batch.h"
#include "tools/symbolizer/name_resolver.h"
#include "tools/symbolizer/overlays.h"

enum { THREADS_MAX = 8 };

/* One for each thread, a cache line apart. */
struct lookup {
    alignas(128) struct lookup_options options;
    struct address_space *space;
    unsigned thread_count;     /* the length of the array that holds this */
    struct overlays *overlays; /* of the space's one binary */
    struct printer printer;
    symdex_section section; /* of options.section */
    struct frames frames;
    struct frame_batch batch; /* of the current chunk */
    struct symbols symbols;
    struct names names;
    struct output name, decoded_line;
    bool has_warned_of_name;
    struct error error;
    struct string_view request;
    size_t failure_count;
    char *first_failure;
};

static void print_failure(struct lookup *lookup, struct response *response, const char *reason)
{
    struct string_view request = request_get_excerpt(string_view_trim(lookup->request));
    if (lookup->failure_count++ == 0)
        lookup->first_failure =
            string_format("'%.*s': %s", (int)request.size, request.text, reason);
    if (!response->has_address)
        response->name = request;
    response->error = reason;
    printer_print(&lookup->printer, response);
}

static void reject_request(struct lookup *lookup, const char *reason)
{
    print_failure(
        lookup, &(struct response){.module = address_space_get_binary(lookup->space).path}, reason);
}

/* The byte that a request for site->address is about. */
static uint64_t get_target_address(const struct lookup *lookup, const struct module_address *site)
{
    if (lookup->options.flags & SYMDEX_RETURN_ADDRESS)
        return symdex_get_call_address(site->index, site->address);
    return site->address;
}

static symdex_status query_index(struct lookup *lookup, const struct module_address *site,
                                 struct response *response)
{
    unsigned flags = lookup->options.flags;
    symdex_status status = SYMDEX_OK;
    if (!lookup->options.data) {
        if (!frame_batch_take(&lookup->batch, site->address, &lookup->frames))
            status = module_lookup_frames(site->module, site->address, flags, &lookup->frames);
        if (lookup->frames.count > 0) {
            response->frames = lookup->frames.items;
            response->frame_count = lookup->frames.count;
        }
    }
    if (status == SYMDEX_OK && (lookup->options.data || lookup->printer.aliases)) {
        uint64_t address = get_target_address(lookup, site);
        status = module_lookup_symbols(site->module, address, flags & SYMDEX_RELATIVE_PATHS,
                                       &lookup->symbols);
        response->symbols = lookup->symbols.items;
        response->symbol_count = lookup->symbols.count;
    }
    return status;
}

/* Replaces the addresses that the index gave to overlays with link-time ones. */
static void restore_link_addresses(struct lookup *lookup, const struct module_address *site,
                                   struct response *response)
{
    uint64_t displacement =
        overlays_get_displacement(&site->module->overlays, get_target_address(lookup, site));
    response->link_address -= displacement;
    frames_rebase(&lookup->frames, displacement);
    if (response->symbol_count > 0)
        symbols_rebase(&lookup->symbols, displacement);
}

/* `address` is the one that the response shows. */
static void print_site(struct lookup *lookup, const struct module_address *site, uint64_t address,
                       struct string_view name)
{
    struct response response = {.kind = lookup->options.data ? RESPONSE_DATA : RESPONSE_CODE,
                                .module = site->path,
                                .index = site->index,
                                .has_address = true,
                                .address = address,
                                .link_address = site->index ? site->address : 0,
                                .name = name,
                                .frames = &unknown_frame,
                                .frame_count = 1};
    symdex_status status = site->index ? query_index(lookup, site, &response) : SYMDEX_OK;
    if (site->index && site->module->overlays.moved.count > 0)
        restore_link_addresses(lookup, site, &response);
    if (status == SYMDEX_OK)
        printer_print(&lookup->printer, &response);
    else
        print_failure(lookup, &response, module_handle_error(site->module, status));
}

/* Past a section's end lies another, which was not asked about. */
static struct module_address locate_in_section(const struct lookup *lookup,
                                               const symdex_section *section, uint64_t offset)
{
    struct module_address site = address_space_get_binary(lookup->space);
    site.address = section->address + offset;
    uint64_t target = get_target_address(lookup, &site);
    if (target - section->address >= section->size)
        site.index = nullptr;
    return site;
}

/* Takes a site from a link-time address to the address that the index has for it. */
static void choose_overlay(struct lookup *lookup, struct module_address *site)
{
    uint64_t displacement;
    if (!overlays_choose_section(&site->module->overlays, get_target_address(lookup, site),
                                 &displacement))
        site->index = nullptr;
    site->address += displacement;
}

static void handle_address(struct lookup *lookup, uint64_t address)
{
    struct module_address site = {.path = ""};
    if (lookup->options.section) {
        site = locate_in_section(lookup, &lookup->section, address);
    } else if (!address_space_find(lookup->space, address, lookup->options.flags, &site,
                                   &lookup->error)) {
        struct response response = {.module = site.path, .has_address = true, .address = address};
        print_failure(lookup, &response, lookup->error.message);
        lookup->error = (struct error){};
        return;
    } else if (site.index) {
        /* In a process, each address has a module of its own. */
        symdex_status status = module_load_overlays(site.module);
        if (status != SYMDEX_OK) {
            reject_request(lookup, module_handle_error(site.module, status));
            return;
        }
        if (site.module->overlays.moved.count > 0)
            choose_overlay(lookup, &site);
    }
    print_site(lookup, &site, address, (struct string_view){});
}

/* The size that a kernel states includes the padding after the function. */
static bool symbol_contains_offset(const symdex_symbol *symbol, const struct symbol_offset *target)
{
    return target->offset <= symbol->extent && (target->size == 0 || symbol->size <= target->size);
}

/* Static functions share names. Each that the offset fits gets a response, or else all of them do.
 */
static void print_symbols(struct lookup *lookup, const struct symbol_offset *target)
{
    const struct symbols *found = &lookup->names.found;
    bool any_fits = false;
    for (size_t i = 0; i < found->count; i++)
        any_fits |= symbol_contains_offset(&found->items[i], target);
    const symdex_symbol *previous = nullptr;
    for (size_t i = 0; i < found->count; i++) {
        const symdex_symbol *symbol = &found->items[i];
        if ((any_fits && !symbol_contains_offset(symbol, target)) ||
            (previous && previous->address == symbol->address))
            continue;
        struct module_address site = address_space_get_binary(lookup->space);
        site.address = symbol->address + target->offset;
        uint64_t displacement = overlays_get_displacement(lookup->overlays, symbol->address);
        /* Past the end of an overlay, the index has other code than the process does. */
        if (target->offset > 0 &&
            displacement !=
                overlays_get_displacement(lookup->overlays, get_target_address(lookup, &site)))
            site.index = nullptr;
        print_site(lookup, &site, site.address - displacement, target->name);
        previous = symbol;
    }
}

/* Returns nullptr, or an error message. */
static const char *handle_name(struct lookup *lookup, struct string_view request)
{
    struct symbol_offset target;
    const char *parse_error = request_parse_name(request, &target);
    if (parse_error)
        return parse_error;
    struct module *module = address_space_get_binary(lookup->space).module;
    if (!module)
        return "not a hex address, and a name needs one binary in place of a process";
    const char *name = string_view_terminate(target.name, &lookup->name);
    symdex_section section;
    symdex_status status = names_find_section(&lookup->names, module->index, name, &section);
    if (status == SYMDEX_OK) {
        struct module_address site = locate_in_section(lookup, &section, target.offset);
        uint64_t displacement = overlays_get_displacement(lookup->overlays, section.address);
        print_site(lookup, &site, site.address - displacement, target.name);
        return nullptr;
    }
    if (status == SYMDEX_NOT_FOUND)
        status = names_find_symbols(&lookup->names, module, name);
    if (status != SYMDEX_OK)
        return module_handle_error(module, status);
    if (lookup->names.found.count == 0)
        return "not a hex address, and no symbol or section has that name";
    print_symbols(lookup, &target);
    return nullptr;
}

/* A program that sends bare hex must get its address, so a symbol of that name cannot win. */
static void warn_if_name(struct lookup *lookup, struct string_view hex_word)
{
    struct module *module = address_space_get_binary(lookup->space).module;
    if (!module || lookup->has_warned_of_name)
        return;
    const char *name = string_view_terminate(hex_word, &lookup->name);
    if (module_find_symbols(module, name, &lookup->symbols) != SYMDEX_OK || !lookup->symbols.count)
        return;
    report_warning("'%s' is read as the address 0x%s; for the symbol, write %s+0", name, name,
                   name);
    lookup->has_warned_of_name = true;
}

static void handle_pasted_request(struct lookup *lookup, struct string_view line)
{
    lookup->request = line;
    struct string_view request = request_strip_comment(line);
    uint64_t address;
    if (request_may_be_name(request) && address_parse(request, &address))
        warn_if_name(lookup, request);
    if (request_is_addresses(request)) {
        while (request_take_address(&request, &address))
            handle_address(lookup, address);
        return;
    }
    const char *reason = handle_name(lookup, request);
    if (reason)
        reject_request(lookup, reason);
}

/* Whether a line is one address and nothing else, as nearly every line is. */
static bool parse_plain_address(const struct line *line, uint64_t *address)
{
    struct string_view request = line->bytes;
    request.size -= request.size > 0 && request.text[request.size - 1] == '\n';
    return !line->cut && address_parse(request, address) && !request_may_be_name(request);
}

static void handle_request(void *context, const struct line *line)
{
    struct lookup *lookup = context;
    struct string_view request = lookup->request = line->bytes;
    uint64_t address;
    if (line->cut) {
        reject_request(lookup, "the line is longer than 1 MiB");
        return;
    }
    if (parse_plain_address(line, &address)) {
        handle_address(lookup, address);
        return;
    }
    request.size -= request.size > 0 && request.text[request.size - 1] == '\n';
    for (request = request_decode_line(request, &lookup->decoded_line); request.size > 0;) {
        struct string_view first = string_view_take_until(request, "\r");
        handle_pasted_request(lookup, first);
        request = string_view_drop(request, first.size + (first.size < request.size));
    }
}

/* Looks up the lines that are plain addresses together. The module has been completed by now. */
static void look_up_chunk(void *context, const struct line *lines, size_t count)
{
    struct lookup *lookup = context;
    const struct lookup_options *options = &lookup->options;
    struct module *module = address_space_get_binary(lookup->space).module;
    if (options->data || options->section || lookup->overlays->moved.count > 0 ||
        module_complete(module) != SYMDEX_OK)
        return;
    lookup->batch.addresses.count = 0;
    struct error ignored = {};
    for (size_t i = 0; i < count; i++) {
        struct module_address site;
        uint64_t address;
        if (parse_plain_address(&lines[i], &address) &&
            address_space_find(lookup->space, address, options->flags, &site, &ignored) &&
            site.index)
            VECTOR_PUSH(&lookup->batch.addresses, site.address);
    }
    frame_batch_run(&lookup->batch, module->index, options->flags);
}

static void lookup_deinit(struct lookup *lookup)
{
    free(lookup->first_failure);
    output_deinit(&lookup->name);
    output_deinit(&lookup->decoded_line);
    names_deinit(&lookup->names);
    symbols_deinit(&lookup->symbols);
    frame_batch_deinit(&lookup->batch);
    frames_deinit(&lookup->frames);
    printer_deinit(&lookup->printer);
}

/* The error records may have gone to a program, so also summarize them on standard error. */
static bool report_failures(const struct lookup *lookups, unsigned count)
{
    size_t failure_count = 0;
    const char *example = nullptr;
    for (unsigned i = 0; i < count; i++) {
        failure_count += lookups[i].failure_count;
        example = example ? example : lookups[i].first_failure;
    }
    if (failure_count == 1)
        report_error("no result for %s", example);
    else if (failure_count > 1)
        report_error("no result for %zu requests, such as %s", failure_count, example);
    return failure_count > 0;
}

/* Gives each of `lookups` the overlays and the section of the space's one binary, if it has one. */
static bool bind_module(struct lookup *lookups)
{
    struct module_address binary = address_space_get_binary(lookups->space);
    if (!binary.index)
        return true;
    symdex_status status = module_load_overlays(binary.module);
    if (status != SYMDEX_OK) {
        report_error("%s: %s", binary.path, module_handle_error(binary.module, status));
        return false;
    }
    for (unsigned i = 0; i < lookups->thread_count; i++) {
        names_deinit(&lookups[i].names);
        lookups[i].overlays = &binary.module->overlays;
        if (lookups->options.section &&
            !names_require_section(&lookups->names, binary.module, binary.path,
                                   lookups->options.section, &lookups[i].section))
            return false;
    }
    return true;
}

static bool retry_module(void *context)
{
    struct lookup *lookups = context;
    return !address_space_retry_module(lookups->space) || bind_module(lookups);
}

int lookup_serve(struct symbolizer *symbolizer, struct address_space *space,
                 const struct lookup_options *options, const struct printer *style, int count,
                 char **arguments)
{
    struct module_address binary = address_space_get_binary(space);
    if (count == 0 && strcmp(binary.path, STANDARD_INPUT_PATH) == 0) {
        report_error("standard input holds the binary, so give the addresses as arguments");
        return STATUS_FAILED;
    }
    /* A process's space opens and closes modules as it is asked, so it serves one thread. */
    unsigned threads = count == 0 && binary.index ? THREADS_MAX : 1;
    struct lookup lookups[THREADS_MAX];
    struct server servers[THREADS_MAX];
    struct overlays no_overlays = {};
    for (unsigned i = 0; i < threads; i++) {
        struct lookup *lookup = &lookups[i];
        *lookup = (struct lookup){.options = *options,
                                  .space = space,
                                  .thread_count = threads,
                                  .overlays = &no_overlays,
                                  .printer = *style};
        lookup->printer.source_status = true;
        printer_init(&lookup->printer);
        output_init(&lookup->name, OUTPUT_MEMORY);
        output_init(&lookup->decoded_line, OUTPUT_MEMORY);
        servers[i] = (struct server){.symbolizer = symbolizer,
                                     .printer = &lookup->printer,
                                     .handle_request = handle_request,
                                     .context = lookup,
                                     .prepare_batch = retry_module,
                                     .prepare_chunk = look_up_chunk};
    }
    bool served = bind_module(lookups) && serve_requests(servers, threads, count, arguments) &&
                  !report_failures(lookups, threads);
    for (unsigned i = 0; i < threads; i++)
        lookup_deinit(&lookups[i]);

    return served ? STATUS_DONE : STATUS_FAILED;
}
