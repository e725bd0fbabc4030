#include "format/support/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* True for the one caller that may fill in the rest. */
static bool claim_error(struct error *error, enum error_code code)
{
    enum error_code none = ERROR_NONE;
    return atomic_compare_exchange_strong(&error->code, &none, code);
}

bool error_set(struct error *error, enum error_code code, const char *format, ...)
{
    if (!claim_error(error, code))
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_errno(struct error *error, const char *format, ...)
{
    int system_error = errno;
    if (!claim_error(error, system_error == ENOMEM ? ERROR_NO_MEMORY : ERROR_SYSTEM))
        return false;
    error->system_error = system_error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    size_t size = strlen(error->message);
    snprintf(error->message + size, sizeof error->message - size, ": %s", strerror(system_error));
    return false;
}

void error_append_detail(struct error *error, const char *prefix, const char *detail)
{
    size_t size = strlen(error->message);
    snprintf(error->message + size, sizeof error->message - size, "%s%s", prefix, detail);
    error->detail_size += (unsigned)strlen(error->message + size);
}

bool errno_is_exhaustion(int system_error)
{
    return system_error == ENOMEM || system_error == EMFILE || system_error == ENFILE;
}

bool error_copy(struct error *error, const struct error *cause)
{
    if (error_is_set(cause) && claim_error(error, cause->code)) {
        error->system_error = cause->system_error;
        error->detail_size = cause->detail_size;
        memcpy(error->message, cause->message, sizeof error->message);
    }
    return false;
}
