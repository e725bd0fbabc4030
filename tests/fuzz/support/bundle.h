/*
 * What the converter's fuzzers share. Their input is a bundle: a binary, then any debug files, each
 * after "--debug-file-X--", where X is d (debug file), s (supplement), p (.dwp) or o (.dwo).
 */
#ifndef SYMDEX_TESTS_FUZZ_SUPPORT_BUNDLE_H
#define SYMDEX_TESTS_FUZZ_SUPPORT_BUNDLE_H

#include "format/object/object_file.h"

/* Converts a bundle whose binary is of that kind: each slice, strictly and then, if that fails,
 * keeping what it can. Aborts if a failure has no message, or an index does not verify. */
void convert_bundle(const uint8_t *data, size_t size, enum file_kind kind);

#endif
