#include "tools/bench/reader.h"

#include <err.h>
#include <llvm/DebugInfo/GSYM/GsymReader.h>

using llvm::gsym::GsymReader;

void *reader_open(const char *path)
{
    auto reader = GsymReader::openFile(path);
    if (!reader)
        errx(1, "%s: %s", path, llvm::toString(reader.takeError()).c_str());
    return new GsymReader(std::move(*reader));
}

uint64_t reader_lookup(void *reader, uint64_t address)
{
    auto result = static_cast<GsymReader *>(reader)->lookup(address);
    if (!result) {
        // An address outside every function.
        llvm::consumeError(result.takeError());
        return 0;
    }
    uint64_t named = 0;
    for (const auto &frame : result->Locations)
        named += !frame.Name.empty();
    return named;
}

uint64_t reader_lookup_batch(void *reader, const uint64_t *addresses, uint64_t count)
{
    uint64_t named = 0;
    for (uint64_t i = 0; i < count; i++)
        named += reader_lookup(reader, addresses[i]);
    return named;
}

void reader_close(void *reader)
{
    delete static_cast<GsymReader *>(reader);
}
