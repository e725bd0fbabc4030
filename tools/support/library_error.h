/* Turns an error of libsymdex into one of the executable's. */
#ifndef SYMDEX_TOOLS_SUPPORT_LIBRARY_ERROR_H
#define SYMDEX_TOOLS_SUPPORT_LIBRARY_ERROR_H

#include "format/support/error.h"
#include "query/symdex.h"

/* Returns false, as error_set does. */
static inline bool error_set_from_library(struct error *error, const symdex_error *cause)
{
    static const enum error_code codes[] = {
        [SYMDEX_NO_MEMORY] = ERROR_NO_MEMORY,
        [SYMDEX_IO_ERROR] = ERROR_SYSTEM,
        [SYMDEX_WRONG_FORMAT] = ERROR_WRONG_FORMAT,
        [SYMDEX_NOT_FOUND] = ERROR_NOT_FOUND,
        [SYMDEX_OTHER_BUILD] = ERROR_MISMATCH,
        [SYMDEX_UNSUPPORTED_VERSION] = ERROR_UNSUPPORTED,
        [SYMDEX_DAMAGED] = ERROR_MALFORMED,
    };
    bool has_code = (size_t)cause->status < sizeof codes / sizeof *codes && codes[cause->status];
    return error_set(error, has_code ? codes[cause->status] : ERROR_INVALID_ARGUMENT, "%s",
                     cause->message);
}

#endif
