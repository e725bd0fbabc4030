#include "format/object/parser.h"

#include "format/object/identity.h"

#include <stdlib.h>
#include <string.h>

void *object_file_allocate(const struct object_file *binary, size_t count, size_t size,
                           struct error *error)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        error_set_errno(error, "cannot read %s", binary->path);
    return memory;
}

void object_file_set_id(struct object_file *binary, uint8_t kind, const uint8_t *bytes, size_t size)
{
    static const uint8_t zeros[BINARY_ID_MAX];
    if (size > BINARY_ID_MAX || memcmp(bytes, zeros, size) == 0)
        return;
    /* A real Go ID is hashes joined by slashes. Bazel writes "redacted" into every program. */
    if (kind == ID_GO && !memchr(bytes, '/', size))
        return;
    binary->id = identity_create(kind, bytes, size);
}

bool object_file_read_go_id(struct object_file *binary, const char *section_name,
                            struct error *error)
{
    static const char marker[] = "\xff Go build ID: \"";
    uint8_t start[sizeof marker + BINARY_ID_MAX];
    const struct object_section *text = object_file_find_section(binary, section_name);
    if (!text || text->size < sizeof start)
        return true;
    if (!object_file_read(binary, text->offset, sizeof start, error, start))
        return false;
    const uint8_t *id = start + sizeof marker - 1;
    const uint8_t *end = memchr(id, '"', BINARY_ID_MAX + 1);
    if (end && memcmp(start, marker, sizeof marker - 1) == 0)
        object_file_set_id(binary, ID_GO, id, (size_t)(end - id));
    return true;
}
