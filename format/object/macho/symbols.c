#include "format/object/macho/symbols.h"

#include "format/support/cursor.h"

#include <sys/param.h>

/* Bits and values of n_type, from <mach-o/nlist.h> and <mach-o/stab.h>. */
enum { N_STAB = 0xe0, N_TYPE = 0x0e, N_EXT = 0x01, N_SECT = 0x0e, N_OSO = 0x66 };

bool macho_find_symbol_table(const struct object_file *binary, enum symbol_table_kind kind,
                             struct error *error, struct symbol_table *table)
{
    table->binary = binary;
    table->entry_size = binary->is_64 ? NLIST_SIZE_64 : NLIST_SIZE_32;
    if (kind != SYMBOL_TABLE_STATIC || !binary->symbol_entries.size)
        return true;
    table->entries = binary->symbol_entries;
    table->names = binary->symbol_names;
    return object_file_check_extent(binary, "the symbol table", table->entries.offset,
                                    table->entries.size, error);
}

/* False for an entry that is neither defined in a section nor part of the debug map. */
static bool read_nlist(const struct object_file *binary, struct cursor *cursor,
                       struct symbol_entry *entry)
{
    entry->name_offset = (uint32_t)cursor_read_uint(cursor, 4);
    uint8_t type = cursor_read_u8(cursor);
    uint8_t section_index = cursor_read_u8(cursor);
    cursor_skip(cursor, 2); /* n_desc */
    entry->address = entry->value = cursor_read_uint(cursor, binary->is_64 ? 8 : 4);
    entry->local = !(type & N_EXT);
    entry->type = type == N_OSO ? SYMBOL_TYPE_DEBUG_MAP : SYMBOL_TYPE_UNSPECIFIED;
    if ((type & (N_STAB | N_TYPE)) == N_SECT && section_index < binary->section_count)
        entry->section = &binary->sections[section_index];
    return entry->section || type == N_OSO;
}

bool macho_visit_symbols(const struct symbol_table *table, symbol_visitor *visit, void *context,
                         struct error *error)
{
    const struct object_file *binary = table->binary;
    uint8_t records[SYMBOL_WINDOW_COUNT * NLIST_SIZE_64];
    uint64_t symbol_count = table->entries.size / table->entry_size;
    for (uint64_t first = 0; first < symbol_count; first += SYMBOL_WINDOW_COUNT) {
        size_t count = (size_t)MIN(symbol_count - first, SYMBOL_WINDOW_COUNT);
        size_t size = count * table->entry_size;
        if (!object_file_read_extent(binary, &table->entries, first * table->entry_size, size,
                                     error, records))
            return false;
        struct cursor cursor = cursor_create(records, size, binary->big_endian);
        for (size_t i = 0; i < count; i++) {
            struct symbol_entry entry = {.index = first + i};
            if (read_nlist(binary, &cursor, &entry) && visit(context, &entry))
                return true;
        }
    }
    return true;
}

/* The assembler labels the start of each section of an object file ltmpN. The compiler prefixes
 * every name with an underscore. */
const char *macho_trim_symbol_name(const struct object_file *, const struct symbol_entry *,
                                   const char *name)
{
    return strncmp(name, "ltmp", 4) == 0 ? nullptr : name + (name[0] == '_');
}
