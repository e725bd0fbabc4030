/* Symbol tables, independent of the object format. An entry refers to its name by an offset, so the
 * caller chooses whether to load the string table or to stream it. A format whose names are not
 * terminated strings in one table leaves `names` empty, and gives each entry its `name`. */
#ifndef SYMDEX_FORMAT_OBJECT_SYMBOL_TABLE_H
#define SYMDEX_FORMAT_OBJECT_SYMBOL_TABLE_H

#include "format/object/object_file.h"
#include "format/support/string_view.h"

enum symbol_table_kind { SYMBOL_TABLE_STATIC, SYMBOL_TABLE_DYNAMIC };

struct symbol_table {
    const struct object_file *binary;
    enum symbol_table_kind kind; /* set by the formats whose tables differ in layout */
    struct object_extent entries, names;
    struct object_extent section_indices; /* ELF's SHT_SYMTAB_SHNDX */
    size_t entry_size;                    /* 1 if the entries have no fixed size */
};

enum symbol_type {
    SYMBOL_TYPE_OTHER,
    SYMBOL_TYPE_UNSPECIFIED,
    SYMBOL_TYPE_FUNCTION,
    SYMBOL_TYPE_INDIRECT_FUNCTION,
    SYMBOL_TYPE_VARIABLE,
    SYMBOL_TYPE_SOURCE_FILE, /* of the local symbols that follow */
    SYMBOL_TYPE_DEBUG_MAP,   /* an object file that still holds its DWARF: Mach-O's N_OSO */
};

struct symbol_entry {
    uint64_t index;
    uint64_t value;   /* as stored */
    uint64_t address; /* of its first byte: no Thumb bit, and not relative to its section */
    uint64_t size;
    const struct object_section *section; /* nullptr if it is not defined in one */
    uint32_t name_offset;                 /* in `names`; not validated */
    struct string_view name;              /* valid during the visit; `text` may be nullptr */
    enum symbol_type type;
    bool local, absolute, undefined;
};

/* Returns true to end the enumeration. */
typedef bool symbol_visitor(void *context, const struct symbol_entry *entry);

/* How many entries a format reads at a time. */
enum { SYMBOL_WINDOW_COUNT = 512 };

#endif
