#include "convert/container/decode.h"

#include "convert/support/xz_memory.h"
#include "convert/support/zstd_memory.h"
#include "format/support/file_io.h"
#include "format/support/memory.h"

#include <inttypes.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <sys/param.h>

enum { WINDOW_LOG_MAX = 30 };

struct decoder {
    const struct container_file *file;
    const struct container_member *member;
    struct error *error;
    uint64_t read_size; /* of the member's encoded bytes */
    ZSTD_inBuffer input;
    ZSTD_outBuffer output;
    bool is_at_stream_end; /* another stream may follow */
    struct inflate_state *inflate;
    ZSTD_DCtx *zstd;
    lzma_stream xz;
};

/* memory_allocate never fails, and the parameters are constant, so no call here can fail. */
static void create_codec(struct decoder *decoder)
{
    if (decoder->member->encoding == MEMBER_XZ) {
        decoder->xz.allocator = &xz_allocator;
        (void)!lzma_stream_decoder(&decoder->xz, UINT64_C(1) << WINDOW_LOG_MAX, LZMA_CONCATENATED);
    } else if (decoder->member->encoding == MEMBER_ZSTD) {
        decoder->zstd = create_zstd_decompressor();
        ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax, WINDOW_LOG_MAX);
    } else {
        decoder->inflate = ALLOCATE(struct inflate_state, 1);
        isal_inflate_init(decoder->inflate);
        decoder->inflate->crc_flag =
            decoder->member->encoding == MEMBER_GZIP ? ISAL_GZIP : ISAL_GZIP_NO_HDR;
    }
}

static bool is_input_exhausted(const struct decoder *decoder)
{
    return decoder->input.pos == decoder->input.size && decoder->read_size == decoder->member->size;
}

/* Each step returns the description of an error, or nullptr. */
static const char *run_xz_step(struct decoder *decoder)
{
    if (decoder->is_at_stream_end)
        return nullptr;
    lzma_stream *stream = &decoder->xz;
    stream->next_in = (const uint8_t *)decoder->input.src + decoder->input.pos;
    stream->avail_in = decoder->input.size - decoder->input.pos;
    stream->next_out = (uint8_t *)decoder->output.dst + decoder->output.pos;
    stream->avail_out = decoder->output.size - decoder->output.pos;
    lzma_ret status = lzma_code(stream, is_input_exhausted(decoder) ? LZMA_FINISH : LZMA_RUN);
    decoder->input.pos = decoder->input.size - stream->avail_in;
    decoder->output.pos = decoder->output.size - stream->avail_out;
    decoder->is_at_stream_end = status == LZMA_STREAM_END;
    if (status == LZMA_MEMLIMIT_ERROR)
        return "the xz dictionary exceeds the limit of 1 GiB";
    return status == LZMA_OK || status == LZMA_STREAM_END ? nullptr : "invalid xz data";
}

static const char *run_zstd_step(struct decoder *decoder)
{
    size_t before = decoder->input.pos + decoder->output.pos;
    size_t status = ZSTD_decompressStream(decoder->zstd, &decoder->output, &decoder->input);
    if (decoder->input.pos + decoder->output.pos > before)
        decoder->is_at_stream_end = status == 0;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : nullptr;
}

/* gzip allows several streams in a row, and zeros as padding after them. */
static void start_next_gzip_stream(struct decoder *decoder)
{
    ZSTD_inBuffer *input = &decoder->input;
    while (input->pos < input->size && ((const uint8_t *)input->src)[input->pos] == 0)
        input->pos++;
    if (input->pos < input->size) {
        isal_inflate_reset(decoder->inflate);
        decoder->is_at_stream_end = false;
    }
}

static const char *run_inflate_step(struct decoder *decoder)
{
    struct inflate_state *state = decoder->inflate;
    bool is_gzip = decoder->member->encoding == MEMBER_GZIP;
    if (decoder->is_at_stream_end && is_gzip)
        start_next_gzip_stream(decoder);
    if (decoder->is_at_stream_end)
        return nullptr;
    state->next_in = (uint8_t *)decoder->input.src + decoder->input.pos;
    state->avail_in = (uint32_t)(decoder->input.size - decoder->input.pos);
    state->next_out = (uint8_t *)decoder->output.dst + decoder->output.pos;
    state->avail_out = (uint32_t)(decoder->output.size - decoder->output.pos);
    int status = isal_inflate(state);
    decoder->input.pos = decoder->input.size - state->avail_in;
    decoder->output.pos = decoder->output.size - state->avail_out;
    decoder->is_at_stream_end = state->block_state == ISAL_BLOCK_FINISH;
    if (status == ISAL_INCORRECT_CHECKSUM ||
        (decoder->is_at_stream_end && !is_gzip && state->crc != decoder->member->crc))
        return "the CRC does not match";
    return status == ISAL_DECOMP_OK ? nullptr : "invalid deflate data";
}

static bool set_decode_error(const struct decoder *decoder, const char *reason)
{
    uint64_t offset =
        decoder->member->offset + decoder->read_size - (decoder->input.size - decoder->input.pos);
    return error_set(decoder->error, ERROR_MALFORMED,
                     "%s at offset 0x%" PRIx64 ": cannot decompress it: %s", decoder->file->path,
                     offset, reason);
}

static bool refill_input(struct decoder *decoder, uint8_t *buffer, size_t capacity)
{
    size_t size = (size_t)MIN(capacity, decoder->member->size - decoder->read_size);
    ssize_t count =
        file_read_at(decoder->file->fd, buffer, size, decoder->member->offset + decoder->read_size);
    if (count < 0)
        return error_set_errno(decoder->error, "cannot read %s", decoder->file->path);
    decoder->input = (ZSTD_inBuffer){.src = buffer, .size = (size_t)count};
    decoder->read_size += (size_t)count;
    return (size_t)count == size || set_decode_error(decoder, "the file is truncated");
}

/* Fills the output, unless the member ends first. */
static bool decode_chunk(struct decoder *decoder, uint8_t *buffer, size_t capacity)
{
    decoder->output.pos = 0;
    while (decoder->output.pos < decoder->output.size) {
        if (decoder->input.pos == decoder->input.size && !refill_input(decoder, buffer, capacity))
            return false;
        size_t before = decoder->input.pos + decoder->output.pos;
        const char *reason = decoder->inflate ? run_inflate_step(decoder)
                             : decoder->zstd  ? run_zstd_step(decoder)
                                              : run_xz_step(decoder);
        if (reason)
            return set_decode_error(decoder, reason);
        if (decoder->input.pos + decoder->output.pos == before)
            return decoder->is_at_stream_end ||
                   set_decode_error(decoder, "the stream is truncated");
    }
    return true;
}

bool member_decode(const struct container_file *file, const struct container_member *member,
                   size_t chunk_size, chunk_consumer *consume, void *context, struct error *error)
{
    /* ISA-L needs a gzip header, with its file name, in one input buffer. */
    size_t input_size = MAX(chunk_size, 8192);
    uint8_t *buffer = memory_allocate(input_size + chunk_size);
    struct decoder decoder = {.file = file,
                              .member = member,
                              .error = error,
                              .output = {buffer + input_size, chunk_size, chunk_size}};
    create_codec(&decoder);
    bool ok = true;
    while (ok && decoder.output.pos == chunk_size)
        ok = decode_chunk(&decoder, buffer, input_size) &&
             (decoder.output.pos == 0 || consume(context, decoder.output.dst, decoder.output.pos));
    lzma_end(&decoder.xz);
    ZSTD_freeDCtx(decoder.zstd);
    memory_free(decoder.inflate);
    memory_free(buffer);
    return ok;
}
