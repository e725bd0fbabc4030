#include "convert/symtab/mini_debug_info.h"

#include "convert/support/guards.h"
#include "convert/support/xz_memory.h"
#include "format/support/file_io.h"
#include "format/support/memory.h"
#include "format/support/text.h"
#include "format/support/vector.h"

#include <inttypes.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE_LIMIT = MINI_DEBUG_INFO_MIB_MAX << 20 };

static bool decompress_to_file(int fd, lzma_stream *stream, const char *name, struct error *error)
{
    uint8_t chunk[1 << 15];
    lzma_ret status = lzma_stream_decoder(stream, SIZE_LIMIT, 0);
    while (status == LZMA_OK && stream->total_out <= SIZE_LIMIT) {
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        status = lzma_code(stream, LZMA_FINISH);
        size_t size = sizeof chunk - stream->avail_out;
        if (!file_write_all(fd, chunk, size))
            return error_set_errno(error, "%s: cannot hold it in memory", name);
    }
    if (status == LZMA_MEMLIMIT_ERROR || stream->total_out > SIZE_LIMIT)
        return error_set(error, ERROR_LIMIT,
                         "%s: decompressing it takes more than the limit of %d MiB", name,
                         MINI_DEBUG_INFO_MIB_MAX);
    return status == LZMA_STREAM_END ||
           error_set(error, ERROR_MALFORMED, "%s at offset 0x%" PRIx64 ": the xz stream is broken",
                     name, stream->total_in);
}

static bool open_stream(lzma_stream *stream, const char *name, struct error *error,
                        struct object_file *embedded_file)
{
    int fd = memfd_create(".gnu_debugdata", MFD_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, "%s: cannot hold it in memory", name);
    ON_UNWIND(close_descriptor, &fd);
    if (decompress_to_file(fd, stream, name, error))
        return object_file_adopt(fd, stream->total_out, name, nullptr, error, embedded_file);
    close(fd);
    return false;
}

bool mini_debug_info_open(const struct object_file *binary, const struct object_section *section,
                          struct error *error, struct object_file *embedded_file)
{
    uint8_t *compressed = memory_allocate(section->size);
    char *name = STRING_JOIN(binary->path, ": ", section->name);
    lzma_stream stream = {
        .next_in = compressed, .avail_in = section->size, .allocator = &xz_allocator};
    bool ok = object_file_read(binary, section->offset, section->size, error, compressed) &&
              open_stream(&stream, name, error, embedded_file);
    lzma_end(&stream);
    memory_free(name);
    memory_free(compressed);
    return ok;
}
