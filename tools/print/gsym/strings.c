#include "tools/print/gsym/strings.h"

#include <stdlib.h>

enum { UNKNOWN_OFFSET = 1 };

void gsym_strings_init(struct gsym_strings *strings)
{
    *strings = (struct gsym_strings){.file_count = 1};
    gsym_append_uint(&strings->text, 0, 2);
    gsym_append_uint(&strings->files, 0, 8);
    VECTOR_PUSH(&strings->part_offsets, UNKNOWN_OFFSET);
}

void gsym_strings_deinit(struct gsym_strings *strings)
{
    free(strings->text.items);
    free(strings->files.items);
    intern_table_free(&strings->names);
    intern_table_free(&strings->paths);
    intern_table_free(&strings->parts);
    free(strings->name_offsets.items);
    free(strings->part_offsets.items);
}

static uint32_t append_string(struct gsym_strings *strings, const char *text, size_t size)
{
    if (size == 0)
        return UNKNOWN_OFFSET;
    uint32_t offset = (uint32_t)strings->text.count;
    bytes_append(&strings->text, text, size);
    gsym_append_uint(&strings->text, 0, 1);
    return offset;
}

uint32_t gsym_intern_name(struct gsym_strings *strings, const char *name)
{
    uint32_t index = intern_table_add_u64(&strings->names, (uintptr_t)name);
    if (index == strings->name_offsets.count)
        VECTOR_PUSH(&strings->name_offsets, append_string(strings, name, strlen(name)));
    return strings->name_offsets.items[index];
}

static uint32_t intern_path_component(struct gsym_strings *strings, const char *part, size_t size)
{
    uint32_t index = intern_table_add_string(&strings->parts, part, size);
    if (index == strings->part_offsets.count)
        VECTOR_PUSH(&strings->part_offsets, append_string(strings, part, size));
    return strings->part_offsets.items[index];
}

/* Where to cut a path so that a reader joins it into the same text, or nullptr to keep it whole. It
 * puts no separator after an empty directory, and a backslash after one with only backslashes. */
static const char *find_last_separator(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path || !slash[1])
        return nullptr;
    size_t size = (size_t)(slash - path);
    return memchr(path, '\\', size) && !memchr(path, '/', size) ? nullptr : slash;
}

uint32_t gsym_intern_file(struct gsym_strings *strings, const char *path)
{
    uint32_t index = intern_table_add_u64(&strings->paths, (uintptr_t)path) + 1;
    if (index < strings->file_count)
        return index;
    const char *separator = find_last_separator(path);
    const char *base = separator ? separator + 1 : path;
    gsym_append_uint(
        &strings->files,
        separator ? intern_path_component(strings, path, (size_t)(separator - path)) : 0, 4);
    gsym_append_uint(&strings->files, intern_path_component(strings, base, strlen(base)), 4);
    return strings->file_count++;
}
