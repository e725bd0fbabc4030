/*
 * A frame of elfutils' eu-stack. The first line has a run-time address. With -b a second line has
 * the build ID and an offset from the load address, which is adjusted already.
 *
 *     #1  0x00007fbc10a70104 enter
 *         [86c9]@0x7fbc10a6f000+0x1103
 */
#include "tools/commands/filter/formats/formats.h"

const char *parse_eu_stack_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t frame_index, address;
    if (!scan_back_frame_index(&anchor.before, "#", "", &frame_index) ||
        !scan_padded_address(&anchor.after, &address))
        return nullptr;
    /* gdb's and the sanitizers' frames start alike, and so does rendered markup. */
    struct scan rest = trim_to_field(anchor.after);
    struct scan name = {rest.start, find_name_end(rest)};
    if (scan_get_size(rest) > 0 && (!scan_blanks(&rest) || scan_text(&rest, "in ") ||
                                    scan_text(&rest, "(") || scan_find(name, "+0x")))
        return nullptr;
    name.end = find_name_end(anchor.after);
    if (scan_find(log_get_next_line(log), "]@0x"))
        return name.end;
    struct log_frame frame =
        create_numbered_frame((struct scan){anchor.before.end, name.end}, frame_index, address);
    frame.symbol = scan_while(&rest, is_not_blank);
    return log_resolve_frame(log, &frame);
}

const char *parse_eu_stack_build_id(struct log *log, struct log_anchor anchor)
{
    uint64_t load_address;
    if (!scan_back_text(&anchor.before, "]@") || !scan_hex(&anchor.after, &load_address))
        return nullptr;
    struct log_frame frame = {.locate = locate_load_offset, .role = ROLE_ADJUSTED};
    frame.build_id = scan_back_while(&anchor.before, ascii_is_hex_digit);
    if (frame.build_id.size == 0 || !scan_back_text(&anchor.before, "[") ||
        !scan_text(&anchor.after, "+") || !scan_hex(&anchor.after, &frame.offset))
        return nullptr;
    /* With -m, the first line ends with the module's path. */
    struct scan previous_line = log_get_previous_line(log, log->line);
    frame.path = scan_back_while(&previous_line, is_not_blank);
    if (!scan_back_text(&previous_line, " - ") || string_view_equals_string(frame.path, "1"))
        frame.path = (struct string_view){};
    frame.text = (struct scan){anchor.before.end, anchor.after.start};
    return log_resolve_frame(log, &frame);
}
