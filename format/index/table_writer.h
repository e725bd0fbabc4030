/* Writes a frame-of-reference table, in the layout that table.h describes. */
#ifndef SYMDEX_FORMAT_INDEX_TABLE_WRITER_H
#define SYMDEX_FORMAT_INDEX_TABLE_WRITER_H

#include "format/index/table.h"
#include "format/support/bit_writer.h"
#include "format/support/spill.h"

/* Start from `= {.schema = ...}`. */
struct table_writer {
    struct schema schema;
    uint64_t count;
    byte_vector group_headers;
    struct spill_buffer records;
    uint64_t pending_values[COLUMNS_MAX][GROUP_SIZE];
};

void table_pack_group(struct table_writer *writer, size_t count);

static inline void table_add(struct table_writer *writer, const struct record *record)
{
    for (unsigned column = 0; column < writer->schema.columns; column++)
        writer->pending_values[column][writer->count % GROUP_SIZE] = record->at[column];
    if (++writer->count % GROUP_SIZE == 0)
        table_pack_group(writer, GROUP_SIZE);
}

/* Gives the table's bytes and its count. A table past 4 GiB fails as if memory had run out. */
void table_finish(struct table_writer *writer, struct part *part, struct spill_buffer *bytes);

#endif
