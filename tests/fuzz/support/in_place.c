/* Binaries are full of offsets, so a mutation that inserts or removes a byte mostly yields a file
 * that is rejected at its header. Nearly always, change a few bytes and move none. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
/* NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

enum { WINDOW = 64 };

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (size <= WINDOW || rand_r(&seed) % 16 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    LLVMFuzzerMutate(data + (size_t)rand_r(&seed) % (size - WINDOW + 1), WINDOW, WINDOW);
    return size;
}
