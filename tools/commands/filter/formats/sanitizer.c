/*
 * A sanitizer's frame with symbolize=0. The address is a link-time one, and is adjusted already.
 *
 *     #1 0x55d5 (/bin/app+0x115827) (BuildId: 6e15)
 */
#include "tools/commands/filter/formats/formats.h"

enum { PARENTHESES_MAX = 4 }; /* nesting depth around a path */

/* Takes "(PATH" from the end of the text. The path may have parentheses of its own. */
static bool scan_back_module(struct scan *text, struct string_view *path)
{
    size_t depth = 1;
    for (const char *position = text->end; position > text->start && depth <= PARENTHESES_MAX;
         position--) {
        depth += position[-1] == ')';
        if (position[-1] == '(' && --depth == 0) {
            *path = scan_get_view((struct scan){position, text->end});
            text->end = position - 1;
            return path->size > 0;
        }
    }
    return false;
}

/* The last "#12 " of the text, or nullptr. */
static const char *find_frame_number(struct scan text)
{
    const char *mark = memrchr(text.start, '#', scan_get_size(text));
    if (!mark)
        return nullptr;
    struct scan number = {mark + 1, text.end};
    return scan_while(&number, ascii_is_digit).size > 0 && scan_blanks(&number) ? mark : nullptr;
}

const char *parse_sanitizer_frame(struct log *log, struct log_anchor anchor)
{
    struct log_frame frame = {.locate = locate_link_address};
    if (!scan_back_text(&anchor.before, "+") || !scan_hex(&anchor.after, &frame.offset) ||
        !scan_text(&anchor.after, ")") || !scan_back_module(&anchor.before, &frame.path))
        return nullptr;
    bool has_build_id = scan_build_id(&anchor.after, &frame.build_id);
    if (scan_get_size(anchor.before) > 0 && !is_blank(anchor.before.end[-1]))
        return nullptr; /* glibc's app(main+0x1f) */
    const char *number = find_frame_number(anchor.before);
    if (!has_build_id && !number && !scan_find(anchor.before, "Sanitizer: "))
        return nullptr;
    uint64_t frame_index = 0;
    if (number)
        scan_number(&(struct scan){number + 1, anchor.before.end}, 10, &frame_index);
    frame.role = frame_index == 0 ? ROLE_PC : ROLE_ADJUSTED;
    frame.text = (struct scan){number ? number : anchor.before.end, anchor.after.start};
    return log_resolve_frame(log, &frame);
}
