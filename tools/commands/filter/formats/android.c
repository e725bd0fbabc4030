/*
 * A frame of a tombstone or of logcat. The address is a link-time one, and is adjusted already.
 *
 *     #01 pc 000000000004793e  /system/lib64/libc.so (abort+164) (BuildId: 6e15)
 */
#include "tools/commands/filter/formats/formats.h"

/* Takes one of the "(offset 0x1000)", "(name(int)+12)" and "(BuildId: ab)" that follow the path. */
static bool scan_frame_attribute(struct scan *text, struct string_view *build_id)
{
    if (scan_build_id(text, build_id))
        return true;
    struct scan rest = *text;
    if (!scan_blanks(&rest) || !scan_text(&rest, "("))
        return false;
    for (size_t depth = 1; depth > 0 && rest.start < rest.end; rest.start++) {
        depth += *rest.start == '(';
        depth -= *rest.start == ')';
    }
    *text = rest;
    return true;
}

static bool is_android_path_character(char character)
{
    return (unsigned char)character > ' ';
}

const char *parse_android_frame(struct log *log, struct log_anchor anchor)
{
    struct log_frame frame = {.text.start = anchor.after.start, .locate = locate_link_address};
    struct scan *rest = &anchor.after;
    uint64_t frame_index;
    if (!scan_text(rest, "#") || !scan_number(rest, 10, &frame_index) || !scan_blanks(rest) ||
        !scan_text(rest, "pc") || !scan_blanks(rest) || !scan_hex(rest, &frame.offset) ||
        !scan_blanks(rest))
        return nullptr;
    frame.path = scan_word(rest, is_android_path_character);
    while (scan_frame_attribute(rest, &frame.build_id))
        continue;
    frame.text.end = rest->start;
    frame.role = frame_index == 0 ? ROLE_PC : ROLE_ADJUSTED;
    /* <unknown>, <anonymous:7b4000> and [anon:...] are no files. */
    if (frame.path.size == 0 || *frame.path.text == '<' || *frame.path.text == '[')
        return frame.text.end;
    return log_resolve_frame(log, &frame);
}
