/*
 * A frame of Node.js's native stack trace, with a run-time address. A frame of generated code has
 * no module in brackets.
 *
 *     1: 0x55b2ab5d6385  [node]
 *     2: 0x55b2ab5d6610 node::Abort() [node]
 */
#include "tools/commands/filter/formats/formats.h"

const char *parse_node_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t frame_index, address;
    if (!scan_back_frame_index(&anchor.before, "", ":", &frame_index) ||
        !scan_hex(&anchor.after, &address))
        return nullptr;

    struct scan text = {anchor.before.end, find_name_end(trim_to_field(anchor.after))};
    /* A number and an address alone are a frame only directly after another. A numbered frame of
     * glibc's has its own address in the brackets. */
    bool is_generated_code =
        text.end == anchor.after.start && frame_index > 1 && trace_is_continued(log);
    if (!is_generated_code &&
        (text.end[-1] != ']' || !scan_find(text, " [") || scan_find(text, " [0x")))
        return nullptr;
    return log_resolve_frame(log, &(struct log_frame){.text = text,
                                                      .locate = locate_run_time_address,
                                                      .continues_trace = frame_index > 1,
                                                      .address = address});
}
