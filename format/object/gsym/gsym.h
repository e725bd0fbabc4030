/* The header of a GSYM file of version 1, and the offsets of the tables that follow it. */
#ifndef SYMDEX_FORMAT_OBJECT_GSYM_GSYM_H
#define SYMDEX_FORMAT_OBJECT_GSYM_GSYM_H

#include "format/object/object_file.h"

#define GSYM_EXTENSION ".gsym"

enum { GSYM_MAGIC = 0x4753594d, GSYM_VERSION = 1, GSYM_HEADER_SIZE = 48, GSYM_UUID_SIZE_MAX = 20 };

/* The types of the records of a FunctionInfo. Lookups need none of the later ones. */
enum gsym_info_type { INFO_END_OF_LIST, INFO_LINE_TABLE, INFO_INLINE };

enum gsym_line_opcode { LINE_END, LINE_SET_FILE, LINE_ADVANCE_PC, LINE_ADVANCE_LINE, LINE_SPECIAL };

/* Every table lies within the file. */
struct gsym_header {
    uint64_t base_address;
    uint8_t address_size; /* of an offset from `base_address` */
    uint8_t uuid_size;
    uint8_t uuid[GSYM_UUID_SIZE_MAX];
    uint32_t function_count, file_count;
    uint64_t info_offsets_offset, files_offset; /* the addresses follow the header */
    uint32_t strings_offset, strings_size;
};

bool gsym_read_header(const struct object_file *file, struct error *error,
                      struct gsym_header *header);

#endif
