#include "query/locate/public_error.h"

#include "query/index/open.h"

#include <errno.h>

symdex_status public_error_from(const struct error *internal_error, symdex_error *error)
{
    symdex_status status = internal_error->system_error ? SYMDEX_IO_ERROR : SYMDEX_WRONG_FORMAT;
    bool no_memory =
        internal_error->code == ERROR_NO_MEMORY || internal_error->system_error == ENOMEM;
    return public_error_set(error, no_memory ? SYMDEX_NO_MEMORY : status, "%s",
                            internal_error->message);
}
