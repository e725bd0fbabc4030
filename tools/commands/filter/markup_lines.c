/*
 * `llvm-symbolizer --filter-markup`. Unlike `symdex filter` it drops the rest of a line that has a
 * context element, and treats the log's own colours as markup.
 */
#include "tools/commands/commands.h"
#include "tools/commands/filter/filter.h"
#include "tools/commands/filter/markup.h"

#include "tools/support/color.h"
#include "tools/support/report.h"

#include <unistd.h>

static void reset_color(struct markup *markup)
{
    output_set_color(markup->output,
                     markup->resolver->options->color && (markup->color || markup->bold),
                     COLOR_RESET);
    markup->color = 0;
    markup->bold = false;
}

static bool apply_color(struct markup *markup, struct scan *text)
{
    bool use_color = markup->resolver->options->color;
    struct scan rest = *text;
    if (scan_text(&rest, COLOR_RESET)) {
        reset_color(markup);
    } else if (scan_text(&rest, COLOR_STRONG)) {
        markup->bold = true;
        output_set_color(markup->output, use_color, COLOR_STRONG);
    } else if (scan_text(&rest, "\033[3") && scan_get_size(rest) >= 2 && *rest.start >= '0' &&
               *rest.start <= '7' && rest.start[1] == 'm') {
        markup->color = *rest.start;
        rest.start += 2;
        const char color[] = {'\033', '[', '0', ';', '3', markup->color, 'm', '\0'};
        output_set_color(markup->output, use_color, color);
    } else {
        return false;
    }
    *text = rest;
    return true;
}

static bool is_plain_character(char character)
{
    return character != '{' && character != '\033';
}

void markup_write_text(struct markup *markup, struct scan text)
{
    while (scan_get_size(text) > 0) {
        struct string_view plain = scan_while(&text, is_plain_character);
        output_write_bytes(markup->output, plain.text, plain.size);
        struct markup_element element;
        if (element_scan(text, &element) && markup_render_element(markup, &element))
            text.start += element.text.size;
        else if (scan_get_size(text) > 0 && !apply_color(markup, &text))
            output_write_char(markup->output, *text.start++);
    }
}

static void filter_line(struct markup *markup, struct scan line, bool is_truncated)
{
    markup->crlf = scan_get_size(line) >= 2 && memcmp(line.end - 2, "\r\n", 2) == 0;
    reset_color(markup);
    for (const char *position = line.start;
         (position = memchr(position, '{', (size_t)(line.end - position))); position++) {
        struct markup_element element;
        if (element_scan((struct scan){position, line.end}, &element) &&
            element_is_context(&element)) {
            markup->prefix = (struct scan){line.start, position};
            markup_apply_context(markup, &element, true);
            return;
        }
    }
    markup_end_module_line(markup);
    markup_write_text(markup, line);
    if (!is_truncated && line.end[-1] != '\n')
        output_write_char(markup->output, '\n');
}

bool filter_llvm_markup(const struct filter_options *options, int input, struct output *output)
{
    struct frame_resolver resolver;
    if (!frame_resolver_init(&resolver, options))
        return false;
    struct markup markup;
    markup_init(&markup, &resolver, true);
    struct line_reader reader;
    line_reader_init(&reader, input);
    bool is_index_valid = true;
    for (bool more = true; more && is_index_valid && !output->error;) {
        more = line_reader_fill(&reader);
        for (struct line line; line_reader_take(&reader, &line);)
            filter_line(&markup, scan_create(line.bytes), line.cut);
        if (!more) {
            markup_end_module_line(&markup);
            reset_color(&markup);
        }
        is_index_valid = frame_resolver_flush(&resolver, output);
    }
    markup_deinit(&markup);
    frame_resolver_deinit(&resolver);
    return line_reader_finish(&reader) && is_index_valid;
}

int filter_markup(const struct resolve_options *resolve, const char *binary, unsigned languages,
                  bool color)
{
    struct filter_options options = {.resolve = *resolve, .languages = languages, .color = color};
    if (binary)
        VECTOR_PUSH(&options.space.locator.binaries, binary);
    struct output output;
    output_init(&output, STDOUT_FILENO);
    bool done = filter_llvm_markup(&options, STDIN_FILENO, &output);
    VECTOR_FREE(&options.space.locator.binaries);
    return output_finish(&output) && done ? STATUS_DONE : STATUS_FAILED;
}
