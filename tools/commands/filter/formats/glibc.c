/*
 * The lines of glibc's backtrace_symbols. backtrace_symbols_fd leaves out the space and "()".
 *
 *     ./app(+0x1202) [0x5582f2060202]        a link-time address
 *     ./app(main+0x1f) [0x401215]            an offset from an exported symbol
 *     ./app() [0x40119f]                     an executable that did not move
 *     [0x40166e]                             no module: a static executable, or generated code
 */
#include "tools/commands/filter/formats/formats.h"

enum { PATH_CANDIDATES_MAX = 8 };

static bool is_symbol_character(char character)
{
    return character != '(' && character != ')' && !is_blank(character);
}

/* Takes "(SYMBOL+OFFSET)" or "()" from the end of the text. */
static bool scan_back_location(struct scan *text, struct log_frame *frame)
{
    struct scan before = *text;
    if (!scan_back_text(&before, ")"))
        return false;
    struct scan inside = scan_create(scan_back_while(&before, is_symbol_character));
    if (!scan_back_text(&before, "(") ||
        (scan_get_size(inside) > 0 && !scan_back_offset(&inside, &frame->offset)))
        return false;
    frame->has_offset = text->end - before.end > 2;
    frame->symbol = scan_get_view(inside);
    *text = before;
    return true;
}

static bool is_path_character(char character)
{
    return (unsigned char)character > ' ' && !strchr("\"'[]()<>=:,;|\\", character);
}

static bool starts_path(struct scan text)
{
    return scan_text(&text, "/") || scan_text(&text, "./") || scan_text(&text, "../");
}

static bool has_module(struct log *log, struct string_view text)
{
    char path[FIELD_SIZE];
    return field_copy(text, path) &&
           module_locator_has(log->resolver.locator, &(struct module_request){.path = path});
}

/* Nothing marks where the log's prefix ends and the path begins, and a path may hold spaces. So
 * try each possible start, longest first, and default to the last word. */
static struct string_view find_module_path(struct log *log, struct scan text)
{
    struct scan rest = text;
    struct string_view word = scan_back_word(&rest, is_path_character);
    unsigned candidate_count = 0;
    for (const char *position = rest.start;
         position < rest.end && candidate_count < PATH_CANDIDATES_MAX; position++) {
        struct scan candidate = {position, text.end};
        if (!starts_path(candidate) ||
            ends_in_word((struct scan){rest.start, position}, is_path_character))
            continue;
        candidate_count++;
        if (has_module(log, scan_get_view(candidate)))
            return scan_get_view(candidate);
    }
    return word;
}

/* "slot[0x10]" or "at [0x10]" is a frame only if the user's address space contains the address. */
static bool is_bare_frame(struct log *log, const struct log_frame *frame)
{
    struct module_address site;
    return (frame->text.start == log->line.start && frame->text.end == log->line.end) ||
           (log_find_address(log, frame->address, trace_get_flags(&log->trace, frame), &site) &&
            site.index);
}

const char *parse_glibc_frame(struct log *log, struct log_anchor anchor)
{
    uint64_t address;
    if (!scan_back_text(&anchor.before, "[") || !scan_hex(&anchor.after, &address) ||
        !scan_text(&anchor.after, "]"))
        return nullptr;
    struct log_frame frame = {.text = {anchor.before.end, anchor.after.start},
                              .locate = locate_dladdr_offset,
                              .address = address};
    struct scan before = anchor.before;
    scan_back_blanks(&before);
    bool has_parentheses = scan_back_location(&before, &frame);
    frame.path = find_module_path(log, has_parentheses ? before : anchor.before);
    if (frame.path.size > 0 && (has_parentheses || has_module(log, frame.path)))
        frame.text.start = frame.path.text;
    else if (is_bare_frame(log, &frame))
        frame.locate = locate_run_time_address;
    else
        return frame.text.end;
    return log_resolve_frame(log, &frame);
}
