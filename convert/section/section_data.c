#include "convert/section/section_data.h"

#include "convert/section/stream.h"

bool section_data_open(const struct object_file *file, const struct object_section *section,
                       struct error *error, struct section_data *data)
{
    *data = (struct section_data){.file = file, .section = section, .error = error};
    struct stream stream;
    bool is_open = stream_open(file, section, error, &stream);
    if (is_open && (stream.decompressor || stream.relocator)) {
        byte_vector chunk = {};
        while (is_open && data->buffer.size < stream.size) {
            chunk.count = 0;
            is_open = stream_append(&stream, MIN(stream.size - data->buffer.size, SPILL_PAGE_SIZE),
                                    &chunk);
            spill_buffer_append(&data->buffer, chunk.items, chunk.count);
        }
        spill_buffer_finish(&data->buffer);
        VECTOR_FREE(&chunk);
        is_open = stream_finish(&stream);
    }
    data->size = is_open ? stream.size : 0;
    stream_close(&stream);
    return is_open;
}

void section_data_close(struct section_data *data)
{
    spill_buffer_free(&data->buffer);
    *data = (struct section_data){};
}

void section_data_read(const void *data, uint64_t offset, size_t size, void *bytes)
{
    const struct section_data *source = data;
    if (source->buffer.size)
        spill_buffer_read(&source->buffer, offset, size, bytes);
    else if (size && !object_file_read(source->file, source->section->offset + offset, size,
                                       source->error, bytes))
        memset(bytes, 0, size);
}
