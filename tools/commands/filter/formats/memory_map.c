/*
 * A line of a memory map in a log: /proc/PID/maps, which the JVM's hs_err includes, and gdb's
 * `info proc mappings`. Only mappings of files that may be executable are kept.
 *
 *     7f4bd129b000-7f4bd129c000 r-xp 00001000 fe:00 11280980   /lib/libcrash.so
 *     0x7ffff7ebc000  0x7ffff7ebd000  0x1000  0x1000  r-xp  /lib/libcrash.so
 */
#include "tools/commands/filter/formats/formats.h"

#include "tools/symbolizer/maps.h"

static const char *parse_mapping(struct scan text, struct log_mapping *mapping)
{
    struct region region;
    text = trim_to_field(text);
    if (!maps_parse_line(scan_get_view(text), &region) || !region.path)
        return nullptr;
    bool is_executable = region.lacks_permissions || (region.mapping.permissions & SYMDEX_EXECUTE);
    /* Four numbers before any other text may be a table of something else. */
    if (!is_executable || (region.is_from_gdb && region.path[0] != '/')) {
        free(region.path);
        return nullptr;
    }
    *mapping = (struct log_mapping){
        .mapping = region.mapping, .is_deleted = region.deleted, .path = region.path};
    return text.end;
}

const char *parse_proc_mapping(struct log_anchor anchor, struct log_mapping *mapping)
{
    if (!scan_back_text(&anchor.before, "r") || !scan_back_blanks(&anchor.before) ||
        scan_back_while(&anchor.before, ascii_is_hex_digit).size == 0 ||
        !scan_back_text(&anchor.before, "-") ||
        scan_back_word(&anchor.before, ascii_is_hex_digit).size == 0)
        return nullptr;
    return parse_mapping((struct scan){anchor.before.end, anchor.after.end}, mapping);
}

const char *parse_gdb_mapping(struct log_anchor anchor, struct log_mapping *mapping)
{
    return parse_mapping(anchor.after, mapping);
}
