/*
 * A report of systemd-coredump, as the journal and `coredumpctl info` show it. The offset counts
 * from the load address, and is not adjusted. The two forms of the module line are from different
 * releases.
 *
 *     Module app with build-id f4a2
 *     Module app, build-id=f4a2
 *     #2  0x0000560d317ec0e2 n/a (app + 0x10e2)
 */
#include "tools/commands/filter/formats/formats.h"

#include "format/support/text.h"

const char *parse_systemd_module(struct log_anchor anchor, struct log_mapping *mapping)
{
    if (!scan_back_text(&anchor.before, " bui") || !scan_text(&anchor.after, "ld-id") ||
        !(scan_text(&anchor.after, "=") || scan_blanks(&anchor.after)) ||
        !(scan_back_text(&anchor.before, ",") || scan_back_text(&anchor.before, " with")))
        return nullptr;
    struct string_view build_id = scan_while(&anchor.after, ascii_is_hex_digit);
    const char *name = nullptr;
    for (const char *label; (label = scan_find(anchor.before, "Module "));)
        name = anchor.before.start = label + strlen("Module ");
    if (!name || build_id.size == 0)
        return nullptr;
    const char *package = scan_find(anchor.before, " from ");
    mapping->path =
        string_copy_prefix(name, (size_t)((package ? package : anchor.before.end) - name));
    mapping->build_id = string_copy_prefix(build_id.text, build_id.size);
    return anchor.after.start;
}

const char *parse_systemd_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t frame_index, address;
    if (!scan_back_frame_index(&anchor.before, "#", "", &frame_index) ||
        !scan_padded_address(&anchor.after, &address) || !scan_blanks(&anchor.after))
        return nullptr;
    struct log_frame frame = create_numbered_frame(anchor.after, frame_index, address);
    struct scan rest = trim_to_field(anchor.after);
    frame.symbol = scan_while(&rest, is_not_blank);
    const char *separator = scan_find(rest, " + 0x");
    if (!separator || !scan_text(&rest, " (") || rest.start > separator)
        return nullptr;
    struct scan path = {rest.start, separator};
    rest.start = separator + strlen(" + ");
    if (!scan_hex(&rest, &frame.offset) || !scan_text(&rest, ")"))
        return nullptr;
    frame.text = (struct scan){anchor.before.end, rest.start};
    frame.path = scan_get_view(path);
    if (string_view_equals_string(frame.path, "n/a"))
        return log_resolve_frame(log, &frame);
    const struct log_mapping *module =
        log_find_mapping(log, &(struct map_query){.position = MAP_BEFORE, .path = frame.path});
    if (module && module->build_id)
        frame.build_id = string_view_create(module->build_id);
    frame.is_deleted = scan_back_text(&path, " (deleted)");
    frame.path = scan_get_view(path);
    frame.locate = locate_load_offset;
    return log_resolve_frame(log, &frame);
}
