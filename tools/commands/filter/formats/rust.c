/*
 * A frame of a panic with RUST_BACKTRACE=full. The address is a run-time one.
 *
 *     18:     0x564455782a67 - <unknown>
 */
#include "tools/commands/filter/formats/formats.h"

const char *parse_rust_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t frame_index, address;
    if (!scan_back_frame_index(&anchor.before, "", ":", &frame_index) ||
        !scan_hex(&anchor.after, &address) || !scan_blanks(&anchor.after) ||
        !scan_text(&anchor.after, "-") || !scan_blanks(&anchor.after))
        return nullptr;
    if (scan_get_size(anchor.after) == 0 || ascii_is_digit(*anchor.after.start))
        return nullptr; /* "1: 0x1000 - 0x1fff" */
    struct scan name = {anchor.after.start, find_name_end(anchor.after)};
    return log_resolve_frame(log, &(struct log_frame){.text = {anchor.before.end, name.end},
                                                      .locate = locate_run_time_address,
                                                      .address = address,
                                                      .symbol = scan_get_view(name)});
}
