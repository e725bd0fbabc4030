/* Matches an open index against a binary. format/object/fingerprint.h says what is compared. */
#ifndef SYMDEX_QUERY_LOCATE_CONFIRM_H
#define SYMDEX_QUERY_LOCATE_CONFIRM_H

#include "format/object/fingerprint.h"
#include "query/locate/public_error.h"

/* An index without PART_FINGERPRINT has only its identity and the layout from its section table.
 * Compare two indexes by passing their fingerprints to fingerprint_find_mismatch. */
symdex_status index_read_fingerprint(const symdex *index, struct fingerprint *fingerprint);

/* Compares `index` with the fingerprint, `actual`, and the symbols of `binary`. `*mismatch` is as
 * from fingerprint_find_mismatch. Fails only after a read error. `error` may be nullptr. */
symdex_status index_find_mismatch(const symdex *index, const struct object_file *binary,
                                  const struct fingerprint *actual, symdex_error *error,
                                  const char **mismatch);

/* The same, but a mismatch is the error SYMDEX_OTHER_BUILD. */
symdex_status index_match_fingerprint(const symdex *index, const struct object_file *binary,
                                      const struct fingerprint *actual, symdex_error *error);

/* Replaces the index's segments with the binary's, which patchelf and strip may have moved. Call it
 * before the handle is shared. False if out of memory. */
bool index_adopt_segments(symdex *index, const struct object_file *binary);

#endif
