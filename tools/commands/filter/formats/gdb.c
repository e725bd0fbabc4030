/*
 * A frame that gdb has no source line for, in a backtrace or where the program stopped.
 *
 *     #2  0x0000560d317ec0e2 in ?? ()
 *     0x00007ffff7ebc115 in enter () from /lib/libcrash.so
 */
#include "tools/commands/filter/formats/formats.h"

/* The end of "FUNCTION ()" or "FUNCTION () from PATH", or nullptr. */
static const char *find_frame_end(struct scan rest)
{
    for (const char *arguments; (arguments = scan_find(rest, " ()"));) {
        rest.start = arguments + strlen(" ()");
        struct scan tail = rest;
        if (scan_get_size(tail) == 0 || scan_text(&tail, " in "))
            return rest.start;
        if (scan_text(&tail, " from "))
            return find_name_end(tail);
    }
    return nullptr;
}

const char *parse_gdb_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t frame_index = 0, address;
    if (!scan_padded_address(&anchor.after, &address) || !scan_text(&anchor.after, " in "))
        return nullptr;

    const char *end = find_frame_end(trim_to_field(anchor.after));
    if (!end)
        return nullptr;
    scan_back_frame_index(&anchor.before, "#", "", &frame_index);
    struct log_frame frame =
        create_numbered_frame((struct scan){anchor.before.end, end}, frame_index, address);
    if (scan_find(log_get_previous_line(log, log->line), "<signal handler called>"))
        frame.role = ROLE_PC;
    return log_resolve_frame(log, &frame);
}
