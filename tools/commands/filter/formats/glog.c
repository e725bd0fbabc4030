/*
 * A frame of glog or Abseil, which puts the frame's size before the name. The address is a
 * run-time one.
 *
 *     @     0x55c6b426d189 (unknown)
 */
#include "tools/commands/filter/formats/formats.h"

const char *parse_glog_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t address;
    size_t padding = scan_back_while(&anchor.before, is_blank).size;
    const char *digits = anchor.after.start;
    if (padding == 0 || !scan_back_text(&anchor.before, "@") || !scan_hex(&anchor.after, &address))
        return nullptr;
    const char *start = anchor.before.end;
    /* In "buffer @ 0x1000" a word comes just before, where a frame has its indentation or "PC:". */
    size_t indentation = scan_back_while(&anchor.before, is_blank).size;
    bool is_pc = scan_back_text(&anchor.before, "PC:");
    bool is_padded = padding > 1 || anchor.after.start - digits >= 18;
    if (!is_pc && indentation < 2 && !is_padded && scan_get_size(anchor.before) > 0)
        return nullptr;
    if (scan_get_size(anchor.after) > 0 && !is_blank(*anchor.after.start) &&
        !starts_with_escape(anchor.after))
        return nullptr;
    struct scan frame = {start, find_name_end(anchor.after)};
    if (is_pc)
        log->trace = (struct trace_state){.pc = address};
    struct scan name = {anchor.after.start, frame.end};
    return log_resolve_frame(log,
                             &(struct log_frame){.text = frame,
                                                 .locate = locate_run_time_address,
                                                 .address = address,
                                                 .symbol = scan_back_while(&name, is_not_blank)});
}
