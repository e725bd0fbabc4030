#include "format/object/wasm/module.h"

#include "format/object/section_error.h"

#include <inttypes.h>

const struct object_section *wasm_find_section(const struct object_file *binary, uint32_t id,
                                               const char *name)
{
    for (size_t i = 1; i < binary->section_count; i++)
        if (binary->sections[i].info == id && (!name || !strcmp(binary->sections[i].name, name)))
            return &binary->sections[i];
    return nullptr;
}

bool wasm_load_section(const struct object_file *binary, const struct object_section *section,
                       struct error *error, struct wasm_contents *contents)
{
    uint8_t *bytes = object_file_load(binary, section->offset, section->size, error);
    *contents = (struct wasm_contents){binary, section, error, bytes,
                                       cursor_create(bytes, (size_t)section->size, false)};
    return bytes != nullptr;
}

bool wasm_read_entries(const struct wasm_contents *contents, struct cursor cursor,
                       wasm_entry_reader *read_entry, void *context)
{
    const uint8_t *start = cursor.at;
    uint64_t count = cursor_read_uleb(&cursor);
    uint64_t index = 0;
    for (; index < count && !cursor.failed; index++) {
        start = cursor.at;
        if (!read_entry(context, &cursor) || cursor.failed)
            break;
    }
    return !cursor.failed ||
           section_error_set(contents->error, contents->binary, contents->section->name,
                             (uint64_t)(start - contents->bytes),
                             "entry %" PRIu64 " of %" PRIu64 " is truncated or of an unknown kind",
                             index, count);
}
