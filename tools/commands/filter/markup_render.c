/* The presentation elements: bt, pc, data and symbol. */
#include "tools/commands/filter/markup.h"

#include "format/support/hints.h"
#include "format/support/text.h"
#include "tools/support/color.h"
#include "tools/support/escape.h"

enum { GREEN = '2', BLUE = '4', CYAN = '6' };

static void write_color(struct markup *markup, char color)
{
    if (!markup->resolver->options->color)
        return;
    output_write_string(markup->output, markup->bold ? "\033[0;1;3" : "\033[0;3");
    output_write_char(markup->output, color);
    output_write_char(markup->output, 'm');
}

void markup_set_highlight(struct markup *markup)
{
    write_color(markup, markup->color == BLUE ? CYAN : BLUE);
}

void markup_begin_value(struct markup *markup)
{
    write_color(markup, GREEN);
}

void markup_restore_color(struct markup *markup)
{
    bool use_color = markup->resolver->options->color;
    if (markup->color) {
        write_color(markup, markup->color);
    } else {
        output_set_color(markup->output, use_color, COLOR_RESET);
        output_set_color(markup->output, use_color && markup->bold, COLOR_STRONG);
    }
}

void markup_write_value(struct markup *markup, struct string_view value)
{
    markup_begin_value(markup);
    output_write_text_bytes(markup->output, value.text, value.size);
    markup_set_highlight(markup);
}

void markup_write_address(struct markup *markup, uint64_t address)
{
    markup_begin_value(markup);
    output_write_address(markup->output, address);
    markup_set_highlight(markup);
}

void markup_write_newline(struct markup *markup)
{
    output_write_string(markup->output, markup->crlf ? "\r\n" : "\n");
}

static void write_number(struct markup *markup, uint64_t number)
{
    markup_begin_value(markup);
    output_write_decimal(markup->output, number);
    markup_set_highlight(markup);
}

static void write_function(struct markup *markup, const char *name)
{
    const char *readable = demangle(markup->resolver->printer.demangler, name);
    markup_write_value(markup, string_view_create(*readable ? readable : "??"));
}

static void write_line(struct markup *markup, const symdex_frame *frame)
{
    const char *path = printer_format_path(&markup->resolver->printer, frame->file);
    markup_write_value(markup, string_view_create(*path ? path : "??"));
    output_write_char(markup->output, ':');
    write_number(markup, frame->line);
}

bool markup_reject_element(struct markup *markup, const struct markup_element *element,
                           const char *reason)
{
    frame_resolver_warn(markup->resolver, "%.*s: %s", (int)MIN(element->text.size, 200),
                        element->text.text, reason);
    return false;
}

/* llvm-symbolizer drops a malformed element. */
static bool reject_malformed_element(struct markup *markup, const struct markup_element *element,
                                     const char *reason)
{
    markup_reject_element(markup, element, reason);
    return markup->strict;
}

/* llvm-symbolizer shows an element that it cannot resolve in square brackets. */
static bool write_unresolved_element(struct markup *markup, const struct markup_element *element)
{
    if (!markup->strict)
        return false;
    markup_set_highlight(markup);
    output_write_string(markup->output, "[[[");
    markup_write_value(markup, element->tag);
    for (size_t i = 0; i < MIN(element->count, ELEMENT_FIELDS_MAX); i++) {
        output_write_char(markup->output, ':');
        markup_write_value(markup, element->fields[i]);
    }
    output_write_string(markup->output, "]]]");
    markup_restore_color(markup);
    return true;
}

static struct module_request create_module_request(const struct markup_module *module)
{
    return (struct module_request){.path = module->name, .build_id = module->build_id};
}

static bool find_site(struct markup *markup, const struct markup_element *element, uint64_t address,
                      struct module_address *site)
{
    const struct markup_segment *segment = markup_find_segment(markup, address);
    if (!segment)
        return markup_reject_element(markup, element, "no mmap covers this address");
    struct module_request request =
        create_module_request(&markup->modules.items[segment->module_index]);
    if (!frame_resolver_open(markup->resolver, &request, site))
        return false;
    site->address = address - segment->start + segment->link_address;
    return true;
}

/* The sanitizers' frames have no type, which should mean return addresses, but they have been
 * adjusted already. Their runtime is a library of its own, or part of the first module. */
static enum markup_origin find_origin(struct markup *markup)
{
    static const char *const runtimes[] = {"libclang_rt.", "libasan.", "libtsan.",
                                           "libubsan.",    "liblsan.", "libhwasan."};
    VECTOR_FOR_EACH (module, &markup->modules) {
        for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
            if (strstr(module->name, runtimes[i]))
                return ORIGIN_SANITIZER;
        }
    }
    if (markup->modules.count == 0)
        return ORIGIN_UNKNOWN;
    struct module_request request = create_module_request(&markup->modules.items[0]);
    struct module_address site;
    return frame_resolver_open(markup->resolver, &request, &site) &&
                   frame_resolver_find_symbol(markup->resolver, &site,
                                              "__sanitizer_set_report_path")
               ? ORIGIN_SANITIZER
               : ORIGIN_OTHER;
}

/* Reads ADDRESS[:ra|pc] from a field on, and moves a return address back into its call. */
static bool read_code_address(struct markup *markup, const struct markup_element *element,
                              size_t field, uint64_t *address)
{
    if (!element_parse_address(element, field, address))
        return false;
    bool is_return = string_view_equals_string(element->fields[field + 1], "ra");
    if (element->count > field + 1) {
        if (!is_return && !string_view_equals_string(element->fields[field + 1], "pc"))
            return false;
    } else if (string_view_equals_string(element->tag, "bt")) {
        if (markup->origin == ORIGIN_UNKNOWN)
            markup->origin = find_origin(markup);
        is_return = markup->origin != ORIGIN_SANITIZER;
    }
    *address -= is_return;
    return true;
}

static size_t get_decimal_width(uint64_t number)
{
    size_t width = 1;
    for (; number >= 10; number /= 10)
        width++;
    return width;
}

/* "    #3.1  ", where `inlined` counts from 1, or "    #3    " for the outermost function. */
static void write_frame_number(struct markup *markup, uint64_t number, size_t inlined)
{
    output_write_spaces(markup->output, 5 - MIN(get_decimal_width(number), 5));
    output_write_char(markup->output, '#');
    write_number(markup, number);
    if (inlined == 0) {
        output_write_spaces(markup->output, 3);
        return;
    }
    output_write_char(markup->output, '.');
    markup_begin_value(markup);
    output_write_decimal(markup->output, inlined);
    output_write_spaces(markup->output, inlined < 10);
    markup_set_highlight(markup);
}

static void write_frame(struct markup *markup, uint64_t address, const struct module_address *site,
                        const symdex_frame *frame)
{
    struct output *output = markup->output;
    markup_begin_value(markup);
    output_write_string(output, " 0x");
    output_write_hex(output, address, 16);
    output_write_char(output, ' ');
    markup_set_highlight(markup);
    if (frame) {
        write_function(markup, frame->name);
        output_write_char(output, ' ');
        write_line(markup, frame);
        output_write_char(output, ':');
        write_number(markup, frame->column);
        output_write_char(output, ' ');
    }
    output_write_char(output, '(');
    markup_write_value(markup, string_view_create(site->path));
    output_write_char(output, '+');
    markup_write_address(markup, site->address);
    output_write_char(output, ')');
}

/* Sets the resolver's frames. False if there are none. */
static bool lookup_frames(struct markup *markup, struct module_address site)
{
    markup->resolver->frames.count = 0;
    return frame_resolver_choose_overlay(markup->resolver, &site, 0) &&
           frame_resolver_lookup(markup->resolver, &site, 0);
}

/* {{{bt:NUMBER:ADDRESS[:ra|pc]}}} */
static bool render_frame(struct markup *markup, const struct markup_element *element)
{
    uint64_t number;
    uint64_t address;
    struct module_address site;
    if (!number_parse(element->fields[0], 10, &number) ||
        !read_code_address(markup, element, 1, &address))
        return reject_malformed_element(markup, element,
                                        "expected bt:NUMBER:ADDRESS, then perhaps :ra or :pc");
    if (!find_site(markup, element, address, &site))
        return write_unresolved_element(markup, element);
    lookup_frames(markup, site);
    const struct frames *frames = &markup->resolver->frames;
    markup_set_highlight(markup);
    for (size_t i = 0; i < MAX(frames->count, 1); i++) {
        if (i > 0)
            markup_write_newline(markup);
        write_frame_number(markup, number, i + 1 < frames->count ? i + 1 : 0);
        write_frame(markup, address, &site, frames->count > 0 ? &frames->items[i] : nullptr);
    }
    markup_restore_color(markup);
    return true;
}

/* {{{pc:ADDRESS[:ra|pc]}}} has the outermost function, with the innermost line. */
static bool render_pc(struct markup *markup, const struct markup_element *element)
{
    uint64_t address;
    struct module_address site;
    if (!read_code_address(markup, element, 0, &address))
        return reject_malformed_element(markup, element,
                                        "expected pc:ADDRESS, then perhaps :ra or :pc");
    if (!find_site(markup, element, address, &site) || !lookup_frames(markup, site))
        return write_unresolved_element(markup, element);
    const struct frames *frames = &markup->resolver->frames;
    markup_set_highlight(markup);
    write_function(markup, VECTOR_LAST(frames).name);
    output_write_char(markup->output, '[');
    write_line(markup, &frames->items[0]);
    output_write_char(markup->output, ']');
    markup_restore_color(markup);
    return true;
}

static bool write_symbol(struct markup *markup, const char *name)
{
    markup_set_highlight(markup);
    output_write_text(markup->output, demangle(markup->resolver->printer.demangler, name));
    markup_restore_color(markup);
    return true;
}

/* {{{data:ADDRESS}}} */
static bool render_data(struct markup *markup, const struct markup_element *element)
{
    uint64_t address;
    struct module_address site;
    struct symbols *symbols = &markup->resolver->symbols;
    if (!element_parse_address(element, 0, &address))
        return reject_malformed_element(markup, element, "expected data:ADDRESS");
    if (!find_site(markup, element, address, &site) ||
        !frame_resolver_check(markup->resolver, &site,
                              module_lookup_symbols(site.module, site.address, 0, symbols)) ||
        symbols->count == 0)
        return write_unresolved_element(markup, element);
    return write_symbol(markup, symbols->items[0].name);
}

/* {{{symbol:NAME}}} */
static bool render_symbol(struct markup *markup, const struct markup_element *element)
{
    if (element->count == 0)
        return reject_malformed_element(markup, element, "expected symbol:NAME");
    char *name = string_copy_prefix(element->fields[0].text, element->fields[0].size);
    write_symbol(markup, name);
    free(name);
    return true;
}

bool markup_render_element(struct markup *markup, const struct markup_element *element)
{
    markup_end_module_line(markup);
    if (string_view_equals_string(element->tag, "bt"))
        return render_frame(markup, element);
    if (string_view_equals_string(element->tag, "pc"))
        return render_pc(markup, element);
    if (string_view_equals_string(element->tag, "data"))
        return render_data(markup, element);
    if (string_view_equals_string(element->tag, "symbol"))
        return render_symbol(markup, element);
    return false;
}
