#include "convert/section/decompress.h"

#include "convert/support/zstd_memory.h"
#include "format/object/section_error.h"
#include "format/support/cursor.h"
#include "format/support/endian.h"
#include "format/support/memory.h"

#include <inttypes.h>
#include <isa-l/igzip_lib.h>
/* for ZSTD_customMem */
#include <zstd.h>

enum {
    METHOD_ZLIB = 1, /* ELF's ch_type */
    METHOD_ZSTD = 2,
    INPUT_SIZE = 128 << 10,
    STEP_MAX = 1 << 30, /* ISA-L counts in 32 bits */
    /* The highest compression ratio of each format. */
    ZLIB_RATIO_MAX = 1032,
    ZSTD_RATIO_MAX = 32768,
    /* In a zstd frame header (RFC 8878). */
    FRAME_DESCRIPTOR_OFFSET = 4,
    SINGLE_SEGMENT_FLAG = 0x20,
    WINDOW_DESCRIPTOR_OFFSET = 5,
    WINDOW_EXPONENT_SHIFT = 3,
    WINDOW_LOG_MIN = 10,
};

struct decompressor {
    const struct object_file *binary;
    const struct object_section *section;
    struct error *error;
    uint64_t size; /* uncompressed */
    uint64_t stored_position;
    struct inflate_state *zlib;
    ZSTD_DCtx *zstd;
    bool has_started;
    bool ended; /* zlib's stream, or a frame of zstd's */
    uint64_t produced;
    ZSTD_inBuffer input;
    uint8_t bytes[];
};

#define SET_ERROR(decompressor, offset, ...)                                                       \
    section_error_set((decompressor)->error, (decompressor)->binary,                               \
                      (decompressor)->section->name, offset, __VA_ARGS__)

/* Sets `*method` to 0 for a plain section. */
static bool read_header(struct decompressor *decompressor, uint64_t *method)
{
    const struct object_file *binary = decompressor->binary;
    const struct object_section *section = decompressor->section;
    *method = 0;
    if (!section->compressed && !strstr(section->name, "zdebug_"))
        return true;
    uint8_t bytes[24];
    size_t size = MIN(sizeof bytes, section->size);
    if (!object_file_read(binary, section->offset, size, decompressor->error, bytes))
        return false;
    struct cursor at = cursor_create(bytes, size, binary->big_endian || !section->compressed);
    if (section->compressed) {
        size_t word = binary->is_64 ? 8 : 4;
        *method = cursor_read_uint(&at, 4);
        cursor_skip(&at, word - 4);
        decompressor->size = cursor_read_uint(&at, word);
        cursor_skip(&at, word);
    } else if (size >= 4 && memcmp(bytes, "ZLIB", 4) == 0) {
        *method = METHOD_ZLIB;
        cursor_skip(&at, 4);
        decompressor->size = cursor_read_uint(&at, 8);
    } else {
        return true; /* a `.zdebug_` section stays plain if that is smaller */
    }
    decompressor->stored_position = size - cursor_get_remaining(&at);
    if (at.failed)
        return SET_ERROR(decompressor, 0, "the compression header is cut short");
    if (*method != METHOD_ZLIB && *method != METHOD_ZSTD)
        return SET_ERROR(decompressor, 0, "unknown compression type %" PRIu64, *method);
    if (decompressor->size / (*method == METHOD_ZLIB ? ZLIB_RATIO_MAX : ZSTD_RATIO_MAX) >
        section->size)
        return SET_ERROR(decompressor, 0,
                         "the header claims %" PRIu64 " inflated bytes, which %" PRIu64
                         " compressed ones cannot hold",
                         decompressor->size, section->size);
    return true;
}

uint64_t section_get_uncompressed_size(const struct object_file *binary,
                                       const struct object_section *section)
{
    if (!section)
        return 0;
    struct error ignored = {}; /* reading the section reports it */
    struct decompressor decompressor = {
        .binary = binary, .section = section, .error = &ignored, .size = section->size};
    uint64_t method;
    return read_header(&decompressor, &method) ? decompressor.size : 0;
}

struct decompressor *decompressor_create(const struct object_file *binary,
                                         const struct object_section *section, struct error *error,
                                         uint64_t *size)
{
    struct decompressor header = {.binary = binary, .section = section, .error = error};
    uint64_t method;
    if (!read_header(&header, &method) || !method)
        return nullptr;
    *size = header.size;
    struct decompressor *decompressor =
        memory_allocate(sizeof *decompressor + MIN(INPUT_SIZE, section->size));
    *decompressor = header;
    decompressor->input.src = decompressor->bytes;
    if (method == METHOD_ZLIB) {
        decompressor->zlib = ALLOCATE(struct inflate_state, 1);
        isal_inflate_init(decompressor->zlib);
        decompressor->zlib->crc_flag = ISAL_ZLIB;
    } else {
        decompressor->zstd = create_zstd_decompressor();
        ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }
    return decompressor;
}

void decompressor_destroy(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    memory_free(decompressor->zlib);
    ZSTD_freeDCtx(decompressor->zstd);
    memory_free(decompressor);
}

static bool refill_input(struct decompressor *decompressor)
{
    size_t size = MIN(INPUT_SIZE, decompressor->section->size - decompressor->stored_position);
    uint64_t offset = decompressor->section->offset + decompressor->stored_position;
    decompressor->input.size = size;
    decompressor->input.pos = 0;
    decompressor->stored_position += size;
    return object_file_read(decompressor->binary, offset, size, decompressor->error,
                            decompressor->bytes);
}

/* Each step returns the description of an error, or nullptr. */
static const char *run_zlib_step(struct decompressor *decompressor, ZSTD_outBuffer *output)
{
    struct inflate_state *state = decompressor->zlib;
    state->next_in = decompressor->bytes + decompressor->input.pos;
    state->avail_in = (uint32_t)(decompressor->input.size - decompressor->input.pos);
    state->next_out = (uint8_t *)output->dst + output->pos;
    state->avail_out = (uint32_t)MIN(output->size - output->pos, STEP_MAX);
    int status = isal_inflate(state);
    decompressor->input.pos = decompressor->input.size - state->avail_in;
    output->pos = (size_t)(state->next_out - (uint8_t *)output->dst);
    decompressor->ended = state->block_state == ISAL_BLOCK_FINISH;
    return status == ISAL_DECOMP_OK            ? nullptr
           : status == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                                               : "it is not valid zlib data";
}

/* A section may hold several zlib streams in a row. ISA-L has read a few bytes past the last. */
static void start_next_zlib_stream(struct decompressor *decompressor)
{
    ZSTD_inBuffer *input = &decompressor->input;
    size_t buffered_size = (size_t)decompressor->zlib->read_in_length / 8;
    uint64_t start = decompressor->stored_position - (input->size - input->pos) - buffered_size;
    if (start >= decompressor->section->size)
        return;
    if (buffered_size <= input->pos) {
        input->pos -= buffered_size;
    } else {
        decompressor->stored_position = start;
        input->pos = input->size;
    }
    isal_inflate_reset(decompressor->zlib);
    decompressor->ended = false;
}

/* zstd allocates the window that a frame declares: up to 2 GiB from `zstd --long` on a pipe. No
 * match reaches further back than the section's size, so declare a window of that size. */
static void clamp_zstd_window(struct decompressor *decompressor)
{
    uint8_t *frame = decompressor->bytes + decompressor->input.pos;
    if (decompressor->input.size - decompressor->input.pos <= WINDOW_DESCRIPTOR_OFFSET ||
        load_uint(frame, 4, false) != ZSTD_MAGICNUMBER ||
        (frame[FRAME_DESCRIPTOR_OFFSET] & SINGLE_SEGMENT_FLAG))
        return;
    unsigned window_log =
        MAX((unsigned)(64 - __builtin_clzll(decompressor->size | 1)), ZSTD_BLOCKSIZELOG_MAX);
    unsigned descriptor = (window_log - WINDOW_LOG_MIN) << WINDOW_EXPONENT_SHIFT;
    frame[WINDOW_DESCRIPTOR_OFFSET] = (uint8_t)MIN(frame[WINDOW_DESCRIPTOR_OFFSET], descriptor);
}

static const char *run_zstd_step(struct decompressor *decompressor, ZSTD_outBuffer *output)
{
    if (decompressor->ended || !decompressor->has_started)
        clamp_zstd_window(decompressor);
    decompressor->has_started = true;
    size_t before = decompressor->input.pos + output->pos;
    size_t status = ZSTD_decompressStream(decompressor->zstd, output, &decompressor->input);
    if (decompressor->input.pos + output->pos > before)
        decompressor->ended = status == 0;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : nullptr;
}

/* Fills `output`, unless the compressed bytes end first. */
static bool fill_output(struct decompressor *decompressor, ZSTD_outBuffer *output)
{
    for (bool progressed = true; progressed && output->pos < output->size;) {
        if (decompressor->zlib && decompressor->ended) {
            if (decompressor->produced + output->pos < decompressor->size)
                start_next_zlib_stream(decompressor);
            if (decompressor->ended)
                break;
        }
        if (decompressor->input.pos == decompressor->input.size && !refill_input(decompressor))
            return false;
        size_t before = decompressor->input.pos + output->pos;
        const char *message = decompressor->zlib ? run_zlib_step(decompressor, output)
                                                 : run_zstd_step(decompressor, output);
        if (message)
            return SET_ERROR(decompressor, decompressor->produced + output->pos,
                             "the compressed stream is broken: %s", message);
        progressed = decompressor->input.pos + output->pos > before ||
                     (decompressor->zlib && decompressor->ended);
    }
    decompressor->produced += output->pos;
    return true;
}

bool decompressor_read(struct decompressor *decompressor, uint8_t *bytes, size_t size)
{
    ZSTD_outBuffer output = {.size = size};
    output.dst = bytes;
    if (!fill_output(decompressor, &output))
        return false;
    return output.pos == size || SET_ERROR(decompressor, decompressor->produced,
                                           "the compressed stream ends before the %" PRIu64
                                           " bytes that its header claims",
                                           decompressor->size);
}

bool decompressor_finish(struct decompressor *decompressor)
{
    uint8_t extra;
    ZSTD_outBuffer output = {.dst = &extra, .size = 1};
    if (!fill_output(decompressor, &output))
        return false;
    if (output.pos)
        return SET_ERROR(decompressor, decompressor->size,
                         "the compressed stream holds more than its header claims");
    return decompressor->ended ||
           SET_ERROR(decompressor, decompressor->size, "the compressed stream is cut short");
}

bool section_load_unrelocated(const struct object_file *binary,
                              const struct object_section *section, struct error *error,
                              byte_vector *bytes)
{
    uint64_t size = section->size;
    struct decompressor *decompressor = decompressor_create(binary, section, error, &size);
    bool ok = !error_is_set(error);
    for (uint64_t offset = 0; ok && offset < size;) {
        size_t step = decompressor ? section_get_load_step(bytes, size - offset) : size;
        uint8_t *destination = VECTOR_RESERVE(bytes, step);
        ok = decompressor ? decompressor_read(decompressor, destination, step)
                          : object_file_read(binary, section->offset, step, error, destination);
        bytes->count += step;
        offset += step;
    }
    ok = ok && (!decompressor || decompressor_finish(decompressor));
    decompressor_destroy(decompressor);
    return ok;
}
