/* What library.c needs of a library, so that the same code times both. Failures end the process. */
#ifndef SYMDEX_TOOLS_BENCH_READER_H
#define SYMDEX_TOOLS_BENCH_READER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void *reader_open(const char *path);

/* Gets the name, file and line of every frame at an address. Returns how many have a name. */
uint64_t reader_lookup(void *reader, uint64_t address);

/* The sum of reader_lookup over `addresses`, by the fastest means that the library has. */
uint64_t reader_lookup_batch(void *reader, const uint64_t *addresses, uint64_t count);

void reader_close(void *reader);

#ifdef __cplusplus
}
#endif

#endif
