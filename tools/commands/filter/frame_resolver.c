#include "tools/commands/filter/frame_resolver.h"

#include "format/object/object_file.h"
#include "format/support/text.h"
#include "tools/support/report.h"
#include "tools/support/scan.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* The limit on distinct warnings, so that standard error stays readable. */
enum { WARNING_COUNT_MAX = 100 };

bool frame_resolver_init(struct frame_resolver *resolver, const struct filter_options *options)
{
    struct error error = {};
    *resolver = (struct frame_resolver){
        .options = options,
        .symbolizer = {.options = options->resolve, .may_defer = true},
    };
    resolver->locator =
        module_locator_create(&options->space.locator, &resolver->symbolizer, &error);
    if (!resolver->locator) {
        report_error("%s", error.message);
        return false;
    }
    resolver->printer = (struct printer){.languages = options->languages,
                                         .maps = options->maps,
                                         .map_count = options->map_count,
                                         .color = options->color};
    printer_init(&resolver->printer);

    return true;
}

void frame_resolver_deinit(struct frame_resolver *resolver)
{
    intern_table_free(&resolver->warnings);
    symbols_deinit(&resolver->symbols);
    frames_deinit(&resolver->frames);
    printer_deinit(&resolver->printer);
    module_locator_destroy(resolver->locator);
    symbolizer_deinit(&resolver->symbolizer);
}

bool frame_resolver_flush(struct frame_resolver *resolver, struct output *output)
{
    struct output *pending = &resolver->printer.output;
    const char *overwritten = symbolizer_poll_overwritten(&resolver->symbolizer);
    if (overwritten)
        report_error("%s was overwritten while in use; replace an index by renaming", overwritten);
    else
        output_write_unbuffered(output, output_get_text(pending), pending->bytes.count);
    pending->bytes.count = 0;
    return !overwritten;
}

void frame_resolver_warn(struct frame_resolver *resolver, const char *format, ...)
{
    if (resolver->warning_count == WARNING_COUNT_MAX)
        return;
    char text[FIELD_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    uint32_t previous_count = resolver->warnings.count;
    if (intern_table_add_string(&resolver->warnings, text, strlen(text)) < previous_count)
        return;
    resolver->warning_count++;
    report_warning("%s", text);
    if (resolver->warning_count == WARNING_COUNT_MAX)
        report_warning("no more warnings about this log will be shown");
}

bool frame_resolver_open(struct frame_resolver *resolver, const struct module_request *request,
                         struct module_address *site)
{
    struct error error = {};
    if (module_locator_open(resolver->locator, request, site, &error))
        return true;
    /* The kernel supplies the vDSO: nobody expects a file for it. */
    if (!strstr(request->path, "vdso") && !strstr(request->path, "linux-gate"))
        frame_resolver_warn(resolver, "%s", error.message);
    return false;
}

bool frame_resolver_check(struct frame_resolver *resolver, const struct module_address *site,
                          symdex_status status)
{
    if (status != SYMDEX_OK)
        frame_resolver_warn(resolver, "%s: %s", site->path,
                            module_handle_error(site->module, status));
    return status == SYMDEX_OK;
}

bool frame_resolver_choose_overlay(struct frame_resolver *resolver, struct module_address *site,
                                   unsigned flags)
{
    if (!frame_resolver_check(resolver, site, module_load_overlays(site->module)))
        return false;
    uint64_t address = flags & SYMDEX_RETURN_ADDRESS
                           ? symdex_get_call_address(site->index, site->address)
                           : site->address;
    uint64_t displacement;
    if (!overlays_choose_section(&site->module->overlays, address, &displacement)) {
        frame_resolver_warn(resolver, "no section of %s contains 0x%" PRIx64, site->path, address);
        return false;
    }
    site->address += displacement;
    return true;
}

bool frame_resolver_lookup(struct frame_resolver *resolver, const struct module_address *site,
                           unsigned flags)
{
    symdex_status status = module_lookup_frames(
        site->module, site->address, flags | resolver->options->lookup_flags, &resolver->frames);
    return frame_resolver_check(resolver, site, status) && resolver->frames.count > 0;
}

bool frame_resolver_find_symbol(struct frame_resolver *resolver, struct module_address *site,
                                const char *name)
{
    symdex_status status = module_find_symbols(site->module, name, &resolver->symbols);
    site->index = site->module->index;
    return frame_resolver_check(resolver, site, status) && resolver->symbols.count > 0;
}

bool field_copy(struct string_view text, char field[FIELD_SIZE])
{
    if (text.size >= FIELD_SIZE || memchr(text.text, '\0', text.size))
        return false;
    memcpy(field, text.text, text.size);
    field[text.size] = '\0';
    return true;
}

bool field_copy_build_id(struct string_view text, char field[FIELD_SIZE])
{
    if (text.size == 0 || text.size % 2 != 0 || text.size / 2 > BINARY_ID_MAX)
        return false;
    for (size_t i = 0; i < text.size; i++) {
        if (!ascii_is_hex_digit(text.text[i]))
            return false;
        field[i] = (char)(text.text[i] | 0x20);
    }
    field[text.size] = '\0';
    return true;
}
