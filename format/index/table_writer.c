#include "format/index/table_writer.h"

/* Returns the column's width. */
static unsigned choose_base(const uint64_t *values, size_t count, unsigned base_size,
                            uint64_t *base)
{
    uint64_t min_value = base_size == 8 ? UINT64_MAX : ~(UINT64_MAX << 8 * base_size);
    uint64_t max_value = 0;
    for (size_t i = 0; i < count; i++) {
        min_value = values[i] < min_value ? values[i] : min_value;
        max_value = values[i] > max_value ? values[i] : max_value;
    }
    *base = min_value;
    return get_bit_width(max_value - min_value);
}

void table_pack_group(struct table_writer *writer, size_t count)
{
    const unsigned columns = writer->schema.columns;
    uint64_t bases[COLUMNS_MAX];
    uint8_t widths[COLUMNS_MAX];
    for (unsigned column = 0; column < columns; column++)
        widths[column] = (uint8_t)choose_base(writer->pending_values[column], count,
                                              writer->schema.base_sizes[column], &bases[column]);
    byte_vector_append_uint(&writer->group_headers, writer->records.size, GROUP_OFFSET_SIZE);
    VECTOR_APPEND(&writer->group_headers, widths, columns);
    for (unsigned column = 0; column < columns; column++)
        byte_vector_append_uint(&writer->group_headers, bases[column],
                                writer->schema.base_sizes[column]);

    uint8_t group[sizeof writer->pending_values + sizeof(uint64_t)];
    struct bit_writer bits = {.at = group};
    for (size_t i = 0; i < count; i++)
        for (unsigned column = 0; column < columns; column++)
            bits_write(&bits, writer->pending_values[column][i] - bases[column], widths[column]);
    spill_buffer_append(&writer->records, group, (size_t)(bits.at - group) + (bits.count > 0));
}

void table_finish(struct table_writer *writer, struct part *part, struct spill_buffer *bytes)
{
    if (writer->count % GROUP_SIZE)
        table_pack_group(writer, writer->count % GROUP_SIZE);
    byte_vector *headers = &writer->group_headers;
    if (headers->count + writer->records.size > UINT32_MAX || writer->count >= UINT32_MAX)
        memory_fail_overflow("the size of a table");
    /* The records follow the group headers, whose size is known only now. */
    for (size_t offset = 0; offset < headers->count;
         offset += get_group_header_size(writer->schema))
        store_le32(headers->items + offset,
                   load_le32(headers->items + offset) + (uint32_t)headers->count);
    spill_buffer_append(bytes, headers->items, headers->count);
    VECTOR_FREE(headers);
    spill_buffer_move(bytes, &writer->records);
    spill_buffer_finish(bytes);
    part->count = (uint32_t)writer->count;
}
