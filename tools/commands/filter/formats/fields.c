/* Fields that several formats share. */
#include "tools/commands/filter/formats/formats.h"

/* Stops early at " in " if `stops_at_annotation`, so that the time is linear in the result. */
static struct scan trim_to_message(struct scan rest, bool stops_at_annotation)
{
    const char *start = rest.start;
    while (rest.start < rest.end && !starts_with_escape(rest) &&
           !(stops_at_annotation && scan_text(&(struct scan){rest.start, rest.end}, " in ")))
        rest.start++;
    rest = (struct scan){start, rest.start};
    scan_back_blanks(&rest);
    return rest;
}

struct scan trim_to_field(struct scan rest)
{
    return trim_to_message(
        (struct scan){rest.start, rest.start + MIN(scan_get_size(rest), FIELD_SIZE)}, false);
}

const char *find_name_end(struct scan rest)
{
    return trim_to_message(rest, true).end;
}

bool scan_back_offset(struct scan *text, uint64_t *offset)
{
    struct scan rest = *text;
    struct string_view digits = scan_back_while(&rest, ascii_is_hex_digit);
    if (!scan_back_text(&rest, "0x"))
        scan_back_text(&rest, "0X");
    bool is_negative = scan_back_text(&rest, "-");
    if (!(is_negative || scan_back_text(&rest, "+")) || !number_parse(digits, 16, offset))
        return false;
    *offset = is_negative ? 0 - *offset : *offset;
    *text = rest;
    return true;
}

bool scan_back_padding(struct scan *text)
{
    const char *end = text->end;
    while (scan_back_blanks(text) || scan_back_text(text, NO_BREAK_SPACE))
        continue;
    return text->end < end;
}

bool scan_back_frame_index(struct scan *text, const char *prefix, const char *suffix,
                           uint64_t *frame_index)
{
    struct scan rest = *text;
    if (!scan_back_padding(&rest) || !scan_back_text(&rest, suffix) ||
        !number_parse(scan_back_while(&rest, ascii_is_digit), 10, frame_index) ||
        !scan_back_text(&rest, prefix))
        return false;
    *text = rest;
    return true;
}

bool scan_padded_address(struct scan *text, uint64_t *address)
{
    struct scan rest = *text;
    if (!scan_hex(&rest, address))
        return false;
    ptrdiff_t digit_count = rest.start - text->start - 2;
    if (digit_count != 8 && digit_count != 16)
        return false;
    *text = rest;
    return true;
}

struct log_frame create_numbered_frame(struct scan text, uint64_t frame_index, uint64_t address)
{
    return (struct log_frame){.text = text,
                              .locate = locate_run_time_address,
                              .role = frame_index == 0 ? ROLE_PC : ROLE_INFERRED,
                              .continues_trace = frame_index > 0,
                              .address = address};
}

bool scan_build_id(struct scan *text, struct string_view *build_id)
{
    struct scan rest = *text;
    scan_blanks(&rest);
    if (!scan_text(&rest, "(BuildId:"))
        return false;
    scan_blanks(&rest);
    *build_id = scan_while(&rest, ascii_is_hex_digit);
    scan_text(&rest, ")");
    *text = rest;
    return true;
}
