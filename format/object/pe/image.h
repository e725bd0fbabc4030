/* What the parsers of a PE image's headers and of its symbols share. */
#ifndef SYMDEX_FORMAT_OBJECT_PE_IMAGE_H
#define SYMDEX_FORMAT_OBJECT_PE_IMAGE_H

#include "format/object/object_file.h"

enum { PE_MACHINE_I386 = 0x14c, PE_MACHINE_AMD64 = 0x8664 };
enum { COFF_SYMBOL_SIZE = 18, COFF_SHORT_NAME_SIZE = 8 };

/* The first segment is the headers, which load at the image base. */
static inline uint64_t pe_get_image_base(const struct object_file *binary)
{
    return binary->segments[0].address;
}

/* The size of a section with its zero-filled end, which is the section at its `link`. */
static inline uint64_t pe_get_virtual_size(const struct object_file *binary,
                                           const struct object_section *section)
{
    return section->size + binary->sections[section->link].size;
}

/* The loaded section that contains a relative virtual address, or nullptr. */
const struct object_section *pe_find_section(const struct object_file *binary, uint32_t rva);

/* The bytes of the file from `rva` to the end of its section. Empty if they are not stored. */
struct object_extent pe_get_extent(const struct object_file *binary, uint32_t rva);

#endif
