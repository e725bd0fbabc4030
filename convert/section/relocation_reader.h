/* Reads the entries of a SHT_REL, SHT_RELA or SHT_CREL section through a small window. */
#ifndef SYMDEX_CONVERT_SECTION_RELOCATION_READER_H
#define SYMDEX_CONVERT_SECTION_RELOCATION_READER_H

#include "convert/section/crel.h"
#include "format/object/object_file.h"

struct relocation {
    uint64_t offset;
    uint64_t addend; /* 0 without `has_addends`: it is then in the relocated bytes */
    uint32_t symbol, type;
};

struct relocation_reader {
    const struct object_file *binary;
    const struct object_section *section;
    size_t entry_size;
    uint64_t count;
    bool has_addends;
    uint64_t window_start, window_count; /* the entries in the window; for SHT_CREL, the bytes */
    struct crel_decoder crel;
    uint64_t crel_position, crel_decoded_count;
    uint8_t window[24 * 1024];
};

bool section_has_relocations(const struct object_section *section);

bool relocation_reader_init(const struct object_file *binary, const struct object_section *section,
                            struct error *error, struct relocation_reader *reader);

/* `index` is below the count. Ascending indices need the fewest reads. */
bool relocation_reader_get(struct relocation_reader *reader, uint64_t index, struct error *error,
                           struct relocation *relocation);

#endif
