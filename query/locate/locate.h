/* The search for an index, for callers inside the project. */
#ifndef SYMDEX_QUERY_LOCATE_LOCATE_H
#define SYMDEX_QUERY_LOCATE_LOCATE_H

#include "format/object/fingerprint.h"
#include "query/symdex.h"

/* symdex_open, with the function that computes the fingerprint of a binary. */
symdex_status index_locate(const char *path, const symdex_options *options,
                           fingerprint_function *compute_fingerprint, symdex_error *error,
                           symdex **index);

/* The same for a binary that the caller has opened. `options` has this version's size. */
symdex_status index_find_for_binary(const struct object_file *binary, const symdex_options *options,
                                    fingerprint_function *compute_fingerprint, symdex_error *error,
                                    symdex **index);

#endif
