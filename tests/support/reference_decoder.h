/*
 * A second reader of the format, written from SPEC.md alone. It shares no code with the library,
 * and borrows only the structs and flags of symdex.h to give its results in. It decodes the whole
 * file at once, a bit at a time, and fails the test at anything that SPEC.md forbids.
 */
#ifndef SYMDEX_TESTS_SUPPORT_REFERENCE_DECODER_H
#define SYMDEX_TESTS_SUPPORT_REFERENCE_DECODER_H

#include "query/symdex.h"

enum { REFERENCE_FRAMES_MAX = 256 };

struct reference_index;

struct reference_index *reference_open(const char *file_path);
void reference_close(struct reference_index *index);

/* The header and the segments. `path`, `data` and `tables` are left out. */
const symdex_info *reference_get_info(const struct reference_index *index);
symdex_section reference_get_section(const struct reference_index *index, size_t record_index);
symdex_symbol reference_get_symbol(const struct reference_index *index, size_t record_index);

bool reference_find_symbol(const struct reference_index *index, uint64_t address,
                           symdex_symbol *symbol);

/* Takes SYMDEX_SHORT_NAMES, SYMDEX_RELATIVE_PATHS and SYMDEX_NEAREST_*. Of a frame's flags, it sets
 * HAS_START and APPROXIMATE. Returns the number of frames. */
size_t reference_lookup(const struct reference_index *index, uint64_t address, unsigned flags,
                        symdex_frame frames[REFERENCE_FRAMES_MAX]);

#endif
