#include "format/object/pe/image.h"

const struct object_section *pe_find_section(const struct object_file *binary, uint32_t rva)
{
    /* The parser has checked that the sections are in address order. */
    uint64_t address = pe_get_image_base(binary) + rva;
    size_t low = 1, high = 1 + (size_t)binary->pe.header_section_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (binary->sections[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct object_section *section = &binary->sections[low - 1];
    if (section->link && address - section->address >= section->size)
        section = &binary->sections[section->link];
    return section->loaded && address - section->address < section->size ? section : nullptr;
}

struct object_extent pe_get_extent(const struct object_file *binary, uint32_t rva)
{
    const struct object_section *section = pe_find_section(binary, rva);
    if (!section || !section->stored)
        return (struct object_extent){};
    uint64_t start = pe_get_image_base(binary) + rva - section->address;
    return (struct object_extent){.offset = section->offset + start, .size = section->size - start};
}
