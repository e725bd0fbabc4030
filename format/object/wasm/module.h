/* What the parsers of a WebAssembly module's sections and of its symbols share. */
#ifndef SYMDEX_FORMAT_OBJECT_WASM_MODULE_H
#define SYMDEX_FORMAT_OBJECT_WASM_MODULE_H

#include "format/object/object_file.h"
#include "format/support/cursor.h"

enum { WASM_SECTION_CUSTOM = 0, WASM_SECTION_IMPORT = 2, WASM_SECTION_MEMORY = 5 };
enum { WASM_SECTION_EXPORT = 7, WASM_SECTION_CODE = 10 };
enum { WASM_EXTERNAL_FUNCTION, WASM_EXTERNAL_TABLE, WASM_EXTERNAL_MEMORY, WASM_EXTERNAL_GLOBAL };
enum { WASM_EXTERNAL_TAG = 4, WASM_U32_SIZE_MAX = 5 };

/* The first section with this ID, and for a custom section this name. nullptr if there is none. */
const struct object_section *wasm_find_section(const struct object_file *binary, uint32_t id,
                                               const char *name);

/* Splits off a name or a subsection: a size, then as many bytes. */
static inline struct cursor wasm_take_vector(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_read_uleb(cursor));
}

/* Reads one entry of a section. It fails `cursor` if the entry is malformed, and returns false to
 * end the enumeration. */
typedef bool wasm_entry_reader(void *context, struct cursor *cursor);

/* A section's contents, in memory. */
struct wasm_contents {
    const struct object_file *binary;
    const struct object_section *section;
    struct error *error;
    uint8_t *bytes; /* the caller frees it */
    struct cursor cursor;
};

bool wasm_load_section(const struct object_file *binary, const struct object_section *section,
                       struct error *error, struct wasm_contents *contents);

/* Reads a count from `cursor`, which is within `contents`, and then as many entries. */
bool wasm_read_entries(const struct wasm_contents *contents, struct cursor cursor,
                       wasm_entry_reader *read_entry, void *context);

#endif
