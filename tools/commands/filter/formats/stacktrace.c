/*
 * A frame of C++'s std::stacktrace or of Boost.Stacktrace, with a run-time address. libstdc++ has
 * adjusted it already, and Boost has not.
 *
 *     0#  <unknown> [0x5561c6426425]
 *     0# 0x00005561C6426425 in ./app
 */
#include "tools/commands/filter/formats/formats.h"

const char *parse_std_stacktrace_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t frame_index, address;
    if (!scan_back_text(&anchor.before, " [") || !scan_hex(&anchor.after, &address) ||
        !scan_text(&anchor.after, "]"))
        return nullptr;
    const char *mark = scan_find(anchor.before, "# ");
    if (!mark)
        return nullptr;
    struct scan head = {anchor.before.start, mark + strlen("# ")};
    /* A handler may put a number before one of glibc's frames: "1# ./app(+0x10) [0x5010]". */
    if (!scan_back_frame_index(&head, "", "#", &frame_index) || scan_find(anchor.before, "+0x"))
        return nullptr;
    if (scan_find((struct scan){mark, anchor.before.end}, " at "))
        return anchor.after.start; /* it has its source line */
    struct log_frame frame =
        create_numbered_frame((struct scan){head.end, anchor.after.start}, frame_index, address);
    frame.role = ROLE_ADJUSTED;
    return log_resolve_frame(log, &frame);
}

const char *parse_boost_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t frame_index, address;
    if (!scan_back_frame_index(&anchor.before, "", "#", &frame_index) ||
        !scan_hex(&anchor.after, &address))
        return nullptr;
    scan_text(&anchor.after, " in ");
    struct log_frame frame = create_numbered_frame(
        (struct scan){anchor.before.end, find_name_end(anchor.after)}, frame_index, address);
    frame.role = ROLE_INFERRED;
    return log_resolve_frame(log, &frame);
}
