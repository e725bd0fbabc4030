/*
 * LLVM's symbolizer markup (llvm.org/docs/SymbolizerMarkupFormat.html), rendered as
 * llvm-symbolizer renders it. Context elements describe the process, and the others are shown.
 */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_MARKUP_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_MARKUP_H

#include "tools/commands/filter/frame_resolver.h"
#include "tools/commands/filter/markup_element.h"

/* Between two resets. */
enum { MARKUP_MODULES_MAX = 8192, MARKUP_SEGMENTS_MAX = 65536 };

struct markup_module {
    uint64_t id;
    char *name;
    char *build_id;
};

struct markup_segment {
    uint64_t start, size;
    uint64_t link_address;
    size_t module_index; /* in markup.modules */
    char mode[4];
};

enum markup_origin { ORIGIN_UNKNOWN, ORIGIN_SANITIZER, ORIGIN_OTHER };

struct markup {
    struct frame_resolver *resolver;
    struct output *output;
    bool strict; /* as llvm-symbolizer: what cannot be shown is an error, not text to be kept */
    bool crlf;   /* the current line ends so */
    char color;  /* the digit of the colour that the log has set, or 0 */
    bool bold;

    VECTOR(struct markup_module) modules;
    VECTOR(struct markup_segment) segments; /* by address */
    enum markup_origin origin;

    /* A module and the mmaps that follow it become one line, which stays open until they end. */
    bool line_open, line_crlf;
    size_t line_module_index;
    VECTOR(struct markup_segment) line_segments;

    /* In strict mode, the text before a context element: it is shown only if the element is. */
    struct scan prefix;
};

void markup_init(struct markup *markup, struct frame_resolver *resolver, bool strict);
void markup_deinit(struct markup *markup);

/* ---- markup_context.c ---- */

/* Records a context element, and renders it if `should_render`. False if it is invalid. */
bool markup_apply_context(struct markup *markup, const struct markup_element *element,
                          bool should_render);

/* Ends the open module line, if any. Must precede all other output. */
void markup_end_module_line(struct markup *markup);

const struct markup_segment *markup_find_segment(const struct markup *markup, uint64_t address);

/* ---- markup_render_element.c ---- */

/* Renders a presentation element. False, with nothing written, if it should stay as it is. */
bool markup_render_element(struct markup *markup, const struct markup_element *element);

/* Warns that an element is invalid. Returns false. */
bool markup_reject_element(struct markup *markup, const struct markup_element *element,
                           const char *reason);

/* Rendered text has one colour, and the values in it another. Then the log's own returns. */
void markup_set_highlight(struct markup *markup);
void markup_begin_value(struct markup *markup);
void markup_restore_color(struct markup *markup);
void markup_write_value(struct markup *markup, struct string_view value);
void markup_write_address(struct markup *markup, uint64_t address);
void markup_write_newline(struct markup *markup);

/* ---- markup_lines.c ---- */

/* Writes text in strict mode: its elements rendered, its colours kept only if colour is enabled. */
void markup_write_text(struct markup *markup, struct scan text);

#endif
