/* Errors of format/, as the library reports them. */
#ifndef SYMDEX_QUERY_LOCATE_PUBLIC_ERROR_H
#define SYMDEX_QUERY_LOCATE_PUBLIC_ERROR_H

#include "format/support/error.h"
#include "query/symdex.h"

/* Converts `internal_error` to the public `error`, and returns its status. */
symdex_status public_error_from(const struct error *internal_error, symdex_error *error);

#endif
