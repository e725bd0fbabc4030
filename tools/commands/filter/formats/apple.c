/*
 * Apple's text crash report. A frame has a run-time address, then a load address or a name, and a
 * decimal offset. The list under "Binary Images" has each image's range, UUID and path.
 *
 *     3   app   0x0000000104003f10 0x104000000 + 16144
 *     0x104000000 - 0x104003fff app arm64  <4c4c44d555553144a1f0a1b2c3d4e5f6> /var/app
 *     0x104000000 - 0x104003fff +app (1.0) <4C4C44D5-5555-3144-A1F0-A1B2C3D4E5F6> /bin/app
 */
#include "tools/commands/filter/formats/formats.h"

#include "format/support/text.h"

enum { UUID_DIGIT_COUNT = 32 };

static bool scan_uuid(struct scan *text, char digits[UUID_DIGIT_COUNT + 1])
{
    for (size_t i = 0; i < UUID_DIGIT_COUNT; i++) {
        scan_text(text, "-");
        if (scan_get_size(*text) == 0 || !ascii_is_hex_digit(*text->start))
            return false;
        digits[i] = *text->start++;
    }
    digits[UUID_DIGIT_COUNT] = '\0';
    return scan_text(text, ">");
}

const char *parse_apple_image(struct log_anchor anchor, struct log_mapping *mapping)
{
    struct scan rest = anchor.after;
    uint64_t start, last;
    if (!scan_hex(&rest, &start) || !scan_blanks(&rest) || !scan_text(&rest, "-") ||
        !scan_blanks(&rest) || !scan_hex(&rest, &last))
        return nullptr;
    rest = trim_to_field(rest);
    char uuid[UUID_DIGIT_COUNT + 1];
    rest.start = scan_find(rest, " <");
    if (!rest.start || !scan_text(&rest, " <") || !scan_uuid(&rest, uuid) || !scan_blanks(&rest) ||
        *rest.start != '/')
        return nullptr;
    *mapping = (struct log_mapping){.mapping = {.start = start, .limit = last + 1},
                                    .is_whole_image = true,
                                    .path = string_copy_prefix(rest.start, scan_get_size(rest)),
                                    .build_id = string_copy(uuid)};
    return rest.end;
}

/* frame->has_offset says whether the frame states its image's load address. */
static enum evidence locate_in_image(struct log *log, struct log_frame *frame,
                                     struct module_address *site)
{
    struct map_query query = {
        .position = MAP_AFTER, .has_address = true, .address = frame->address};
    const struct log_mapping *image = log_find_mapping(log, &query);
    if (image)
        return locate_in_mapping(log, frame, image, site);
    return frame->has_offset ? locate_load_offset(log, frame, site)
                             : locate_run_time_address(log, frame, site);
}

/* Reads "INDEX IMAGE" from the text before the address. The image's name may have spaces. */
static bool parse_frame_head(struct scan text, uint64_t *frame_index, struct string_view *name)
{
    for (struct scan rest = text; scan_back_blanks(&rest);) {
        const char *name_start = scan_back_while(&rest, is_not_blank).text;
        struct scan head = rest;
        if (scan_back_frame_index(&head, "", "", frame_index) &&
            !ends_in_word(head, is_not_blank)) {
            scan_back_blanks(&text);
            *name = scan_get_view((struct scan){name_start, text.end});
            return true;
        }
    }
    return false;
}

const char *parse_apple_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t frame_index, address, load_address, offset;
    if (!memchr(anchor.after.start, '+', MIN(scan_get_size(anchor.after), FIELD_SIZE)) ||
        !scan_hex(&anchor.after, &address) || !scan_blanks(&anchor.after))
        return nullptr;
    struct scan rest = trim_to_field(anchor.after);
    const char *plus = scan_find(rest, " + ");
    struct string_view name;
    if (!plus || !parse_frame_head(anchor.before, &frame_index, &name))
        return nullptr;
    struct scan base = {rest.start, plus};
    rest.start = plus + strlen(" + ");
    if (!scan_number(&rest, 10, &offset) || find_name_end(rest) != rest.start)
        return nullptr;
    struct log_frame frame =
        create_numbered_frame((struct scan){name.text, rest.start}, frame_index, address);
    frame.locate = locate_in_image;
    frame.path = name;
    frame.offset = offset;
    frame.has_offset = string_view_equals(scan_get_view(base), name) ||
                       (scan_hex(&base, &load_address) && load_address + offset == address);
    return log_resolve_frame(log, &frame);
}
