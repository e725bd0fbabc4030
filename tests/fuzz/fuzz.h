/*
 * Each other C file here is one fuzzer's entry point. The `fuzz` preset links it with libFuzzer.
 * Every other preset links it with support/replay.c, which runs it once on each file named.
 *
 * The current directory is a scratch directory that holds `app` (testdata/example.c) and
 * `app.symdex`.
 */
#ifndef SYMDEX_TESTS_FUZZ_FUZZ_H
#define SYMDEX_TESTS_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
