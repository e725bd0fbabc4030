/*
 * GSYM's string table and file table.
 *
 * Readers take a name at offset 0 for damage, and drop an inline frame whose call file is all
 * zeros. So an unknown name or file is a second empty string, at offset 1.
 */
#ifndef SYMDEX_TOOLS_PRINT_GSYM_STRINGS_H
#define SYMDEX_TOOLS_PRINT_GSYM_STRINGS_H

#include "format/support/intern_table.h"
#include "tools/print/bytes.h"

struct gsym_strings {
    byte_vector text;
    byte_vector files; /* for each, the offsets of its directory and its base name */
    uint32_t file_count;
    /* An index's strings stay where they are, so their addresses serve as keys. */
    struct intern_table names, paths;
    struct intern_table parts; /* of paths, by their text */
    u32_vector name_offsets, part_offsets;
};

/* Readers take either byte order, so the output is little-endian on every host. */
static inline void gsym_append_uint(byte_vector *out, uint64_t value, size_t size)
{
    bytes_append_uint(out, value, size, false);
}

void gsym_strings_init(struct gsym_strings *strings);
void gsym_strings_deinit(struct gsym_strings *strings);

/* These take strings that are borrowed from an index, and never return 0. */
uint32_t gsym_intern_name(struct gsym_strings *strings, const char *name);
uint32_t gsym_intern_file(struct gsym_strings *strings, const char *path);

#endif
