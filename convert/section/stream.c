#include "convert/section/stream.h"

#include "convert/section/relocate.h"

enum { READ_AHEAD = 128 << 10 };

bool stream_open(const struct object_file *binary, const struct object_section *section,
                 struct error *error, struct stream *stream)
{
    *stream = (struct stream){.binary = binary, .section = section, .error = error};
    if (!section)
        return true;
    stream->size = section->size;
    stream->decompressor = decompressor_create(binary, section, error, &stream->size);
    if (!error_is_set(error))
        stream->relocator = relocator_create(binary, section, error);
    if (error_is_set(error))
        stream->size = 0;
    return !error_is_set(error);
}

void stream_close(struct stream *stream)
{
    decompressor_destroy(stream->decompressor);
    relocator_destroy(stream->relocator);
    VECTOR_FREE(&stream->ahead);
}

static bool read_unrelocated(struct stream *stream, uint8_t *bytes, size_t size)
{
    if (stream->decompressor)
        return decompressor_read(stream->decompressor, bytes, size);
    uint64_t offset = stream->section->offset + stream->stored_position;
    stream->stored_position += size;
    return object_file_read(stream->binary, offset, size, stream->error, bytes);
}

/* Makes at least `size` bytes ready, or all that are left. */
static bool read_ahead(struct stream *stream, size_t size)
{
    byte_vector *ahead = &stream->ahead;
    size_t buffered_size = ahead->count - stream->ahead_start;
    if (stream->ahead_start)
        memmove(ahead->items, ahead->items + stream->ahead_start, buffered_size);
    ahead->count = buffered_size;
    stream->ahead_start = 0;
    uint64_t left = stream->size - stream->position - buffered_size;
    size_t more = MIN(left, size + READ_AHEAD);
    uint8_t *destination = VECTOR_RESERVE(ahead, more);
    if (!read_unrelocated(stream, destination, more))
        return false;
    ahead->count += more;
    size_t done = stream->ready;
    /* A relocation near the end may reach into bytes that have not come yet. */
    stream->ready = ahead->count - (stream->relocator && more < left ? RELOCATION_SIZE_MAX : 0);
    return !stream->relocator ||
           relocator_apply(stream->relocator, stream->position + done, ahead->items + done,
                           stream->ready - done, ahead->count - done, stream->error);
}

/* With nullptr for `bytes`, they are dropped. */
static bool stream_read(struct stream *stream, uint8_t *bytes, size_t size)
{
    while (size) {
        size_t part = MIN(size, stream->ready);
        if (part) {
            if (bytes)
                bytes = mempcpy(bytes, stream->ahead.items + stream->ahead_start, part);
            stream->ahead_start += part;
            stream->ready -= part;
            stream->position += part;
            size -= part;
        } else if (!stream->relocator && (bytes || !stream->decompressor)) {
            stream->position += size;
            if (bytes)
                return read_unrelocated(stream, bytes, size);
            stream->stored_position += size;
            return true;
        } else if (!read_ahead(stream, 0)) {
            return false;
        }
    }
    return true;
}

struct cursor stream_peek(struct stream *stream, uint64_t offset, size_t size)
{
    size = MIN(size, stream->size - offset);
    if (!stream_read(stream, nullptr, offset - stream->position) ||
        (stream->ready < size && !read_ahead(stream, size)))
        return cursor_create(nullptr, 0, false);
    return cursor_create(stream->ready ? stream->ahead.items + stream->ahead_start : nullptr,
                         stream->ready, stream->binary->big_endian);
}

bool stream_finish(struct stream *stream)
{
    if (error_is_set(stream->error))
        return false;
    return !stream->decompressor ||
           (stream_read(stream, nullptr, stream->size - stream->position) &&
            decompressor_finish(stream->decompressor));
}

bool section_load(const struct object_file *binary, const struct object_section *section,
                  struct error *error, byte_vector *bytes)
{
    struct stream stream;
    bool read = stream_open(binary, section, error, &stream) &&
                stream_append(&stream, stream.size, bytes) && stream_finish(&stream);
    stream_close(&stream);
    return read;
}

bool stream_append(struct stream *stream, uint64_t size, byte_vector *bytes)
{
    while (size) {
        size_t part = section_get_load_step(bytes, size);
        uint8_t *destination = VECTOR_RESERVE(bytes, part);
        if (!stream_read(stream, destination, part))
            return false;
        bytes->count += part;
        size -= part;
    }
    return true;
}
