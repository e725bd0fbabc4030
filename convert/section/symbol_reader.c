#include "convert/section/symbol_reader.h"

#include "convert/section/decompress.h"
#include "format/object/object_format.h"

#include <inttypes.h>

static bool load_extent(const struct object_file *binary, enum symbol_access access,
                        struct object_extent *extent, struct error *error, byte_vector *bytes)
{
    if (!extent->section || (access == SYMBOL_ACCESS_SEQUENTIAL && !extent->section->compressed))
        return true;
    if (!section_load_unrelocated(binary, extent->section, error, bytes))
        return false;
    extent->bytes = bytes->items;
    extent->size = bytes->count;
    return true;
}

static bool validate_sizes(const struct symbol_table *table, struct error *error)
{
    if (table->entries.size % table->entry_size)
        return error_set(error, ERROR_MALFORMED,
                         "%s: the symbol table's size (%" PRIu64 ") is not a multiple of %zu",
                         table->binary->path, table->entries.size, table->entry_size);
    uint64_t symbol_count = table->entries.size / table->entry_size;
    uint64_t index_count = table->section_indices.size / sizeof(uint32_t);
    if (table->section_indices.section && index_count < symbol_count)
        return error_set(
            error, ERROR_MALFORMED, "%s: %s has %" PRIu64 " entries for %" PRIu64 " symbols",
            table->binary->path, table->section_indices.section->name, index_count, symbol_count);
    return true;
}

bool symbol_reader_open(const struct object_file *binary, enum symbol_table_kind kind,
                        enum symbol_access access, struct error *error,
                        struct symbol_reader *reader)
{
    *reader = (struct symbol_reader){};
    struct symbol_table *table = &reader->table;
    return binary->format->find_symbol_table(binary, kind, error, table) &&
           load_extent(binary, access, &table->entries, error, &reader->entries) &&
           load_extent(binary, access, &table->section_indices, error, &reader->section_indices) &&
           validate_sizes(table, error);
}

void symbol_reader_close(struct symbol_reader *reader)
{
    VECTOR_FREE(&reader->entries);
    VECTOR_FREE(&reader->section_indices);
}

bool symbol_reader_append_names(const struct symbol_reader *reader, struct error *error,
                                byte_vector *names)
{
    const struct object_file *binary = reader->table.binary;
    const struct object_extent *extent = &reader->table.names;
    if (extent->section && extent->section->compressed) {
        if (!section_load_unrelocated(binary, extent->section, error, names))
            return false;
    } else {
        if (extent->size > binary->size)
            return error_set(error, ERROR_MALFORMED, "%s: its string table is larger than the file",
                             binary->path);
        /* With space for the terminator, so that tens of megabytes are not copied to add it. */
        uint8_t *destination = VECTOR_RESERVE(names, extent->size + 1);
        if (!object_file_read(binary, extent->offset, extent->size, error, destination))
            return false;
        names->count += extent->size;
    }
    VECTOR_PUSH(names, 0);
    return true;
}
