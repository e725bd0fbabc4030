#include "tools/support/report.h"

#include "format/support/text.h"
#include "tools/support/escape.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

[[gnu::format(printf, 2, 0)]]
static void write_message(const char *prefix, const char *format, va_list arguments)
{
    int saved_errno = errno;
    char *message = string_format_list(format, arguments);
    struct output line;
    output_init(&line, STDERR_FILENO);
    output_write_string(&line, prefix);
    output_write_text(&line, message);
    output_write_char(&line, '\n');
    output_flush(&line);
    output_deinit(&line);
    free(message);
    errno = saved_errno;
}

int report_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message("symdex: ", format, arguments);
    va_end(arguments);
    return STATUS_FAILED;
}

void report_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message("symdex: warning: ", format, arguments);
    va_end(arguments);
}

void report_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message("symdex: note: ", format, arguments);
    va_end(arguments);
}

bool output_finish(struct output *output)
{
    bool written = output_flush(output);
    output_deinit(output);
    /* A reader that has seen enough (`| head`) needs no message. */
    if (!written && output->error != EPIPE)
        report_error("cannot write the output: %s", strerror(output->error));
    return written;
}
