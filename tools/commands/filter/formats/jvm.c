/*
 * A native frame in the JVM's hs_err file. The offset counts from the load address. The frame has
 * only the library's name, and the memory map further on in the file has its path.
 *
 *     C  [libcrash.so+0x1115]  enter+0x5
 */
#include "tools/commands/filter/formats/formats.h"

static bool is_name_character(char character)
{
    return character != '[' && character != ']';
}

const char *parse_jvm_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t offset;
    if (!scan_back_text(&anchor.before, "+") || !scan_hex(&anchor.after, &offset) ||
        !scan_text(&anchor.after, "]"))
        return nullptr;
    struct log_frame frame = {.locate = locate_load_offset, .offset = offset};
    frame.path = scan_back_while(&anchor.before, is_name_character);
    if (frame.path.size == 0 || !scan_back_text(&anchor.before, "[") ||
        !scan_back_padding(&anchor.before) ||
        !(scan_back_text(&anchor.before, "C") || scan_back_text(&anchor.before, "V")) ||
        ends_in_word(anchor.before, is_not_blank))
        return nullptr;
    frame.text = (struct scan){anchor.before.end, find_name_end(anchor.after)};

    struct scan previous_line = log_get_previous_line(log, log->line);
    frame.continues_trace = !scan_find(previous_line, "Problematic frame:") &&
                            !scan_find(previous_line, "Native frames:");
    frame.role = frame.continues_trace ? ROLE_INFERRED : ROLE_PC;
    const struct log_mapping *mapping =
        log_find_mapping(log, &(struct map_query){.position = MAP_AFTER, .path = frame.path});
    if (mapping) {
        frame.path = string_view_create(mapping->path);
        frame.is_deleted = mapping->is_deleted;
    }
    return log_resolve_frame(log, &frame);
}
