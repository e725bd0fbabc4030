/* ELF files with the tables of a Go program. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/support/bundle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_bundle(data, size, FILE_ELF);
    return 0;
}
