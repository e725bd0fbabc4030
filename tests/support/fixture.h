/* Real binaries and their indexes, for Criterion tests. Any failure here fails the test. */
#ifndef SYMDEX_TESTS_SUPPORT_FIXTURE_H
#define SYMDEX_TESTS_SUPPORT_FIXTURE_H

#include "convert/convert.h"
#include "query/symdex.h"

/* Runs a shell command in the test's scratch directory. The first call of any function here makes
 * that directory and moves into it; it is removed when the test ends. $TESTDATA is testdata/. */
[[gnu::format(printf, 1, 2)]]
void fixture_run(const char *format, ...);

/* Converts a file in the scratch directory. `options` may be nullptr. */
void fixture_convert(const char *binary, const struct convert_options *options, const char *output);

/* Opens an index or a binary with SYMDEX_OPEN_* `flags`. The caller closes the index. */
symdex *fixture_open_index(const char *path, unsigned flags);

/* Builds testdata/SOURCE as `app` with a compiler and its flags ("gcc -g -O2"), converts it to
 * `app.symdex`, and opens that. The caller closes the index. */
symdex *fixture_open(const char *compiler, const char *source);

/* A symbol's address, as llvm-nm has it. */
uint64_t fixture_find_symbol(const char *binary, const char *name);

#endif
