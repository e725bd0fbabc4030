/* A debug section that is read out of order. A plain one is read from its file as needed. One that
 * is compressed or relocated is streamed into a spill buffer first. */
#ifndef SYMDEX_CONVERT_SECTION_SECTION_DATA_H
#define SYMDEX_CONVERT_SECTION_SECTION_DATA_H

#include "format/object/object_file.h"
#include "format/support/spill.h"

struct section_data {
    const struct object_file *file;
    const struct object_section *section;
    struct error *error; /* receives a failure to read the file */
    uint64_t size;
    struct spill_buffer buffer; /* empty for a plain section */
};

/* A nullptr section is an empty one, as is `= {}`. Close it even after a failure. */
bool section_data_open(const struct object_file *file, const struct object_section *section,
                       struct error *error, struct section_data *data);
void section_data_close(struct section_data *data);

void section_data_read(const void *data, uint64_t offset, size_t size, void *bytes);

/* As window_peek, in the file's byte order. Any number of threads may peek, each with its window.
 */
static inline struct cursor section_data_peek(const struct section_data *data,
                                              struct window *window, uint64_t offset, size_t size)
{
    struct cursor at = window_peek(window, section_data_read, data, data->size, offset, size);
    at.big_endian = data->file && data->file->big_endian;
    return at;
}

#endif
