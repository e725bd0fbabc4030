/*
 * A frame of the C stack that Python 3.14's faulthandler prints. The fields are glibc's.
 *
 *     Binary file "./libcrash.so", at +0x1100 [0x7f64b8e9f100]
 *     Binary file "./libcrash.so", at enter+0x5 [0x7f64b8e9f115]
 */
#include "tools/commands/filter/formats/formats.h"

/* The quotes are escaped in a JSON log. */
static bool scan_back_path(struct scan *text, struct string_view *path)
{
    static const char label[] = "Binary file ";
    const char *start = scan_find(*text, label);
    if (!start || !scan_back_text(text, "\", at "))
        return false;
    struct scan rest = {start + strlen(label), text->end};
    if (rest.start > rest.end ||
        !(scan_text(&rest, "\"") || (scan_text(&rest, "\\\"") && scan_back_text(&rest, "\\"))))
        return false;
    *path = scan_get_view(rest);
    text->end = start;
    return true;
}

const char *parse_python_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t address;
    if (!scan_back_text(&anchor.before, " [") || !scan_hex(&anchor.after, &address) ||
        !scan_text(&anchor.after, "]"))
        return nullptr;
    struct log_frame frame = {
        .locate = locate_dladdr_offset, .address = address, .has_offset = true};
    if (!scan_back_offset(&anchor.before, &frame.offset))
        return nullptr;
    frame.symbol = scan_back_while(&anchor.before, is_not_blank);
    if (!scan_back_path(&anchor.before, &frame.path))
        return nullptr;
    frame.text = (struct scan){anchor.before.end, anchor.after.start};
    return log_resolve_frame(log, &frame);
}
