/* LLVM's symbolizer markup: the only format whose text is replaced, not annotated. */
#include "tools/commands/filter/formats/formats.h"

const char *parse_markup_element(struct log *log, struct log_anchor anchor)
{
    struct markup_element element;
    if (!element_scan(anchor.after, &element))
        return nullptr;
    const char *start = anchor.after.start;
    const char *end = start + element.text.size;
    struct markup *markup = &log->markup;
    markup->crlf = log->crlf;
    if (element_is_context(&element)) {
        /* A line with more on it stays as it is, so that nothing is lost. */
        bool is_whole_line = start == log->line.start && end == log->line.end &&
                             (end == log->end || *end == '\n' || log->crlf);
        log_copy(log, start);
        if (markup_apply_context(markup, &element, is_whole_line) && is_whole_line)
            log->copied = end + (end < log->end) + log->crlf;
    } else {
        log_copy(log, start);
        log->has_frame |= string_view_equals_string(element.tag, "bt");
        size_t annotation_start = log->output->bytes.count;
        if (markup_render_element(markup, &element)) {
            log_escape_annotation(log, scan_create(element.text), annotation_start);
            log->copied = end;
            log->has_frame = true;
        }
    }
    return end;
}
