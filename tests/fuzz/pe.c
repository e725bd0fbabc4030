/* PE32 and PE32+ images, with or without a separate debug file. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/support/bundle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_bundle(data, size, FILE_PE);
    return 0;
}
