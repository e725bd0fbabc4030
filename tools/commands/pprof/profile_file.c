#include "tools/commands/pprof/profile_file.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <unistd.h>

enum { IO_CHUNK_SIZE = 256 << 10 };

static bool check_size(const char *path, uint64_t size, const char *form, struct error *error)
{
    return size <= PROFILE_SIZE_LIMIT ||
           error_set(error, ERROR_LIMIT, "%s: its %s size exceeds the limit of %d MiB", path, form,
                     PROFILE_SIZE_LIMIT >> 20);
}

static bool read_all(const char *path, int fd, byte_vector *bytes, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && !check_size(path, (uint64_t)status.st_size, "stored", error))
        return false;
    while (check_size(path, bytes->count, "stored", error)) {
        ssize_t size = read(fd, VECTOR_RESERVE(bytes, IO_CHUNK_SIZE), IO_CHUNK_SIZE);
        if (size == 0)
            return true;
        if (size > 0)
            bytes->count += (size_t)size;
        else if (errno != EINTR)
            return error_set_errno(error, "cannot read %s", path);
    }
    return false;
}

static bool has_gzip_magic(const uint8_t *bytes, size_t size)
{
    return size >= 2 && bytes[0] == 0x1f && bytes[1] == 0x8b;
}

/* Appends the gzip member at state->next_in to `bytes`. */
static bool inflate_member(const char *path, struct inflate_state *state, byte_vector *bytes,
                           struct error *error)
{
    state->crc_flag = ISAL_GZIP;
    while (state->block_state != ISAL_BLOCK_FINISH) {
        state->next_out = VECTOR_RESERVE(bytes, IO_CHUNK_SIZE);
        state->avail_out = IO_CHUNK_SIZE;
        int result = isal_inflate(state);
        bytes->count += IO_CHUNK_SIZE - state->avail_out;
        if (result != ISAL_DECOMP_OK)
            return error_set(error, ERROR_MALFORMED, "%s: the gzip stream is corrupt", path);
        if (state->block_state != ISAL_BLOCK_FINISH && state->avail_out == IO_CHUNK_SIZE)
            return error_set(error, ERROR_MALFORMED, "%s: the gzip stream is truncated", path);
        if (!check_size(path, bytes->count, "decompressed", error))
            return false;
    }
    return true;
}

/* A gzip file is a sequence of members. */
static bool inflate_all(const char *path, const byte_vector *stored, byte_vector *bytes,
                        struct error *error)
{
    struct inflate_state *state = ALLOCATE(struct inflate_state, 1);
    bool ok = true;
    for (size_t offset = 0; ok && offset < stored->count;
         offset = stored->count - state->avail_in) {
        isal_inflate_init(state);
        state->next_in = stored->items + offset;
        state->avail_in = (uint32_t)(stored->count - offset);
        ok = inflate_member(path, state, bytes, error);
    }
    memory_free(state);
    return ok;
}

bool profile_read(struct profile *profile, int fd, struct error *error)
{
    byte_vector stored = {}, inflated = {};
    bool ok = read_all(profile->path, fd, &stored, error);
    bool is_gzipped = ok && has_gzip_magic(stored.items, stored.count);
    if (is_gzipped)
        ok = inflate_all(profile->path, &stored, &inflated, error);
    ok = ok && profile_decode(profile, is_gzipped ? &inflated : &stored, error);
    VECTOR_FREE(&stored);
    VECTOR_FREE(&inflated);
    return ok;
}

bool profile_write(const struct profile *profile, const struct atomic_file *file,
                   struct error *error)
{
    byte_vector bytes = {};
    profile_encode(profile, &bytes);
    struct {
        struct isal_zstream stream;
        uint8_t level_buffer[ISAL_DEF_LVL2_DEFAULT], chunk[IO_CHUNK_SIZE];
    } *compressor = memory_allocate_zeroed(1, sizeof *compressor);
    struct isal_zstream *stream = &compressor->stream;
    isal_deflate_init(stream);
    stream->level = 2;
    stream->level_buf = compressor->level_buffer;
    stream->level_buf_size = sizeof compressor->level_buffer;
    stream->gzip_flag = IGZIP_GZIP;
    stream->next_in = bytes.items;
    stream->avail_in = (uint32_t)bytes.count; /* PROFILE_MEMORY_LIMIT keeps it under 4 GiB */
    stream->end_of_stream = 1;
    bool ok = true;
    while (ok && stream->internal_state.state != ZSTATE_END) {
        stream->next_out = compressor->chunk;
        stream->avail_out = IO_CHUNK_SIZE;
        int result = isal_deflate(stream);
        ok = result == COMP_OK
                 ? atomic_file_write(file, compressor->chunk, IO_CHUNK_SIZE - stream->avail_out,
                                     error)
                 : error_set(error, ERROR_INVALID_ARGUMENT, "isal_deflate returned %d", result);
    }
    memory_free(compressor);
    VECTOR_FREE(&bytes);
    return ok;
}
