/* The version, status descriptions, error messages and symdex_options. */
#include "query/index/open.h"

#include "format/support/sized_struct.h"

#include <stdarg.h>
#include <stdio.h>

const char *symdex_version(void)
{
    return SYMDEX_VERSION;
}

const char *symdex_status_text(symdex_status status)
{
    static const char *const strings[] = {
        [SYMDEX_OK] = "no error",
        [SYMDEX_BAD_ARGUMENT] = "an argument is not valid",
        [SYMDEX_NO_MEMORY] = "out of memory",
        [SYMDEX_IO_ERROR] = "a file cannot be read or written",
        [SYMDEX_WRONG_FORMAT] = "the file is neither an index nor an object file",
        [SYMDEX_NOT_FOUND] = "not found",
        [SYMDEX_OTHER_BUILD] = "the index was made from another build",
        [SYMDEX_UNSUPPORTED_VERSION] = "the index needs a newer symdex",
        [SYMDEX_DAMAGED] = "the index is damaged",
        [SYMDEX_AMBIGUOUS] = "the mapping fits more than one segment",
        [SYMDEX_NO_FILE_OFFSETS] = "the index does not know the binary's file offsets",
        [SYMDEX_MALFORMED_INPUT] = "the input is malformed",
        [SYMDEX_UNSUPPORTED_INPUT] = "the input has an unsupported version or feature",
        [SYMDEX_LIMIT_EXCEEDED] = "a limit was exceeded",
        [SYMDEX_CANCELLED] = "the conversion was cancelled",
    };
    return (size_t)status < sizeof strings / sizeof *strings ? strings[status] : "unknown status";
}

symdex_status public_error_set(symdex_error *error, symdex_status status, const char *format, ...)
{
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        error->status = status;
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
    return status;
}

symdex_status public_error_set_status(symdex_error *error, symdex_status status, const char *name)
{
    if (status == SYMDEX_DAMAGED)
        return public_error_set(error, status, "%s is damaged; copy or convert it again", name);
    return public_error_set(error, status, "%s: %s", name, symdex_status_text(status));
}

symdex_status options_read(const symdex_options *caller_options, symdex_error *error,
                           symdex_options *options)
{
    const char *rejection_reason = sized_struct_read(caller_options, sizeof *options, options);
    if (rejection_reason)
        return public_error_set(error, SYMDEX_BAD_ARGUMENT, "symdex_options%s", rejection_reason);
    if (options->flags & ~(SYMDEX_OPEN_PRELOAD | SYMDEX_OPEN_MMAP))
        return public_error_set(error, SYMDEX_BAD_ARGUMENT, "symdex_options has unknown flags: %#x",
                                options->flags);
    return SYMDEX_OK;
}
