/* The elements that describe a process: reset, module and mmap. */
#include "format/support/sort.h"
#include "format/support/text.h"
#include "tools/commands/filter/markup.h"

void markup_init(struct markup *markup, struct frame_resolver *resolver, bool strict)
{
    *markup = (struct markup){
        .resolver = resolver, .output = &resolver->printer.output, .strict = strict};
}

static void clear_context(struct markup *markup)
{
    VECTOR_FOR_EACH (module, &markup->modules) {
        free(module->name);
        free(module->build_id);
    }
    VECTOR_FREE(&markup->modules);
    VECTOR_FREE(&markup->segments);
    markup->origin = ORIGIN_UNKNOWN;
}

void markup_deinit(struct markup *markup)
{
    clear_context(markup);
    VECTOR_FREE(&markup->line_segments);
}

static int compare_segment_starts(const void *left, const void *right)
{
    return COMPARE(((const struct markup_segment *)left)->start,
                   ((const struct markup_segment *)right)->start);
}

void markup_end_module_line(struct markup *markup)
{
    if (!markup->line_open)
        return;
    struct output *output = markup->output;
    if (markup->line_segments.count > 1)
        qsort(markup->line_segments.items, markup->line_segments.count,
              sizeof(struct markup_segment), compare_segment_starts);
    VECTOR_FOR_EACH (segment, &markup->line_segments) {
        output_write_string(output, segment == markup->line_segments.items ? " [" : ",[");
        markup_write_address(markup, segment->start);
        output_write_char(output, '-');
        markup_write_address(markup, segment->start + segment->size - 1);
        output_write_string(output, "](");
        markup_write_value(markup, string_view_create(segment->mode));
        output_write_char(output, ')');
    }
    output_write_string(output, markup->line_crlf ? "]]]\r\n" : "]]]\n");
    markup_restore_color(markup);
    markup->line_segments.count = 0;
    markup->line_open = false;
}

static void begin_line(struct markup *markup)
{
    markup_end_module_line(markup);
    if (markup->strict)
        markup_write_text(markup, markup->prefix);
    markup_set_highlight(markup);
}

static void begin_module_line(struct markup *markup, size_t module_index)
{
    const struct markup_module *module = &markup->modules.items[module_index];
    begin_line(markup);
    output_write_string(markup->output, "[[[ELF module");
    markup_begin_value(markup);
    output_write_string(markup->output, " #");
    output_write_address(markup->output, module->id);
    output_write_char(markup->output, ' ');
    markup_set_highlight(markup);
    output_write_char(markup->output, '"');
    markup_write_value(markup, string_view_create(module->name));
    output_write_char(markup->output, '"');
    markup->line_open = true;
    markup->line_crlf = markup->crlf;
    markup->line_module_index = module_index;
}

static bool apply_reset(struct markup *markup, bool should_render)
{
    if (should_render && markup->modules.count > 0) {
        begin_line(markup);
        output_write_string(markup->output, "[[[");
        markup_write_value(markup, string_view_create("reset"));
        output_write_string(markup->output, "]]]");
        markup_restore_color(markup);
        markup_write_newline(markup);
    }
    markup_end_module_line(markup);
    clear_context(markup);
    return true;
}

/* From the end, where the module of an mmap nearly always is. */
static bool find_module(const struct markup *markup, uint64_t id, size_t *module_index)
{
    for (*module_index = markup->modules.count; (*module_index)-- > 0;) {
        if (markup->modules.items[*module_index].id == id)
            return true;
    }
    return false;
}

/* {{{module:ID:NAME:elf:BUILD-ID}}} */
static bool apply_module(struct markup *markup, const struct markup_element *element,
                         bool should_render)
{
    uint64_t id;
    char name[FIELD_SIZE];
    char build_id[FIELD_SIZE];
    size_t module_index;
    if (!element_parse_number(element, 0, &id) || !field_copy(element->fields[1], name) ||
        !string_view_equals_string(element->fields[2], "elf") ||
        !field_copy_build_id(element->fields[3], build_id))
        return markup_reject_element(markup, element, "expected module:ID:NAME:elf:BUILD-ID");
    if (find_module(markup, id, &module_index))
        return markup_reject_element(markup, element, "another module has this ID");
    if (markup->modules.count == MARKUP_MODULES_MAX)
        return markup_reject_element(markup, element, "too many modules");
    VECTOR_PUSH(&markup->modules,
                (struct markup_module){id, string_copy(name), string_copy(build_id)});
    if (should_render) {
        begin_module_line(markup, markup->modules.count - 1);
        output_write_string(markup->output, "; BuildID=");
        markup_write_value(markup, string_view_create(build_id));
    }
    return true;
}

/* Some of "rwx", in that order and in either case. */
static bool parse_mode(struct string_view text, char mode[4])
{
    size_t size = 0;
    for (const char *letter = "rwx"; *letter; letter++) {
        if (size < text.size && (text.text[size] | 0x20) == *letter)
            mode[size++] = *letter;
    }
    mode[size] = '\0';
    return size > 0 && size == text.size;
}

const struct markup_segment *markup_find_segment(const struct markup *markup, uint64_t address)
{
    size_t count = VECTOR_UPPER_BOUND(&markup->segments, address);
    const struct markup_segment *segment = count > 0 ? &markup->segments.items[count - 1] : nullptr;
    return segment && address - segment->start < segment->size ? segment : nullptr;
}

static bool insert_segment(struct markup *markup, const struct markup_segment *segment)
{
    size_t insert_index = VECTOR_UPPER_BOUND(&markup->segments, segment->start);
    size_t following_count = markup->segments.count - insert_index;
    if (markup_find_segment(markup, segment->start) ||
        (following_count > 0 &&
         markup->segments.items[insert_index].start - segment->start < segment->size))
        return false;
    VECTOR_PUSH(&markup->segments, *segment);
    struct markup_segment *slot = &markup->segments.items[insert_index];
    memmove(slot + 1, slot, following_count * sizeof *slot);
    *slot = *segment;
    return true;
}

/* {{{mmap:START:SIZE:load:MODULE:MODE:LINK-ADDRESS}}} */
static bool apply_mmap(struct markup *markup, const struct markup_element *element,
                       bool should_render)
{
    struct markup_segment segment;
    uint64_t id;
    if (!element_parse_address(element, 0, &segment.start) ||
        !element_parse_number(element, 1, &segment.size) ||
        !string_view_equals_string(element->fields[2], "load") ||
        !element_parse_number(element, 3, &id) || !parse_mode(element->fields[4], segment.mode) ||
        !element_parse_address(element, 5, &segment.link_address))
        return markup_reject_element(markup, element,
                                     "expected mmap:START:SIZE:load:MODULE:MODE:ADDRESS");
    if (!find_module(markup, id, &segment.module_index))
        return markup_reject_element(markup, element, "no module has this ID");
    if (markup->segments.count == MARKUP_SEGMENTS_MAX)
        return markup_reject_element(markup, element, "too many mmaps");
    if (!insert_segment(markup, &segment))
        return markup_reject_element(markup, element, "it overlaps another mmap");
    if (!should_render)
        return true;
    if (!markup->line_open || markup->line_module_index != segment.module_index) {
        begin_module_line(markup, segment.module_index);
        output_write_string(markup->output, "; adds");
    }
    VECTOR_PUSH(&markup->line_segments, segment);
    return true;
}

bool markup_apply_context(struct markup *markup, const struct markup_element *element,
                          bool should_render)
{
    if (string_view_equals_string(element->tag, "reset"))
        return apply_reset(markup, should_render);
    if (string_view_equals_string(element->tag, "module"))
        return apply_module(markup, element, should_render);
    return apply_mmap(markup, element, should_render);
}
