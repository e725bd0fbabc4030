#include "format/object/section_error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool section_error_set(struct error *error, const struct object_file *binary, const char *section,
                       uint64_t offset, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return error_set(error, ERROR_MALFORMED, "%s: %s at offset 0x%" PRIx64 ": %s", binary->path,
                     section, offset, message);
}
