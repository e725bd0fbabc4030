/* The lines around a frame, which some formats need to determine its role. */
#include "tools/commands/filter/log.h"

static bool is_not_line_end(char character)
{
    return character != '\n' && character != '\r';
}

static bool is_white_space(char character)
{
    return is_blank(character) || !is_not_line_end(character);
}

struct scan log_get_previous_line(const struct log *log, struct scan line)
{
    if (line.start == log->saved_line)
        return (struct scan){line.start, line.start};
    struct scan text = {line.start - MIN(line.start - log->start, FIELD_SIZE), line.start};
    scan_back_while(&text, is_white_space);
    return text.end == log->start
               ? (struct scan){log->saved_line, log->saved_line + log->saved_line_size}
               : scan_create(scan_back_while(&text, is_not_line_end));
}

struct scan log_get_next_line(const struct log *log)
{
    struct scan text = {log->line.end, log->line.end + MIN(log->end - log->line.end, FIELD_SIZE)};
    scan_while(&text, is_white_space);
    return scan_create(scan_while(&text, is_not_line_end));
}

void log_save_last_line(struct log *log)
{
    struct scan line = log_get_previous_line(log, (struct scan){log->end, log->end});
    log->saved_line_size = scan_get_size(line);
    memmove(log->saved_line, line.start, log->saved_line_size);
}
