/* Compares a binary's symbols with an index's, by the rule in format/object/symbol_check.h. */
#ifndef SYMDEX_QUERY_LOCATE_SYMBOLS_H
#define SYMDEX_QUERY_LOCATE_SYMBOLS_H

#include "format/object/fingerprint.h"
#include "query/symdex.h"

/* `recorded` and `actual` are the fingerprints of `index` and of `binary`, and select how many
 * symbols are compared. Sets `*has_conflict`, or returns the status of a failed read. */
symdex_status index_compare_symbols(const symdex *index, const struct fingerprint *recorded,
                                    const struct object_file *binary,
                                    const struct fingerprint *actual, symdex_error *error,
                                    bool *has_conflict);

#endif
