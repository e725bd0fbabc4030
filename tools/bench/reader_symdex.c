#include "format/support/hints.h"
#include "format/support/vector.h"
#include "query/symdex.h"
#include "tools/bench/reader.h"

#include <err.h>

void *reader_open(const char *path)
{
    symdex *index;
    symdex_error error;
    if (symdex_open(path, nullptr, &error, &index) != SYMDEX_OK)
        errx(1, "%s", error.message);
    return index;
}

static int count_named_frames(void *total, size_t, const symdex_frame *frames, size_t count)
{
    uint64_t named = 0;
    for (size_t i = 0; i < count; i++)
        named += frames[i].name[0] != '\0';
    *(uint64_t *)total += named;
    return 0;
}

uint64_t reader_lookup(void *reader, uint64_t address)
{
    symdex_frame frames[256];
    size_t count;
    symdex_status status = symdex_lookup(reader, address, 0, frames, ARRAY_SIZE(frames), &count);
    if (status != SYMDEX_OK)
        errx(1, "%s", symdex_status_text(status));
    if (count > ARRAY_SIZE(frames))
        errx(1, "no room for %zu frames", count);
    uint64_t named = 0;
    count_named_frames(&named, 0, frames, count);
    return named;
}

uint64_t reader_lookup_batch(void *reader, const uint64_t *addresses, uint64_t count)
{
    uint64_t named = 0;
    symdex_status status =
        symdex_lookup_batch(reader, addresses, count, 0, count_named_frames, &named);
    if (status != SYMDEX_OK)
        errx(1, "%s", symdex_status_text(status));
    return named;
}

void reader_close(void *reader)
{
    symdex_close(reader);
}
