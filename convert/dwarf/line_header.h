/* The header of a line table: how to run its program, and its files. */
#ifndef SYMDEX_CONVERT_DWARF_LINE_HEADER_H
#define SYMDEX_CONVERT_DWARF_LINE_HEADER_H

#include "convert/dwarf/form.h"
#include "convert/section/raw_unit.h"
#include "format/support/vector.h"

struct line_entry {
    struct attribute_value name;
    struct attribute_value source; /* DW_LNCT_LLVM_source; its form is 0 if there is none */
    uint32_t directory;
    uint64_t digest; /* the first 8 bytes of DW_LNCT_MD5, or 0 */
};

typedef VECTOR(struct line_entry) line_entry_vector;

/* Start from `= {}`, and reuse it. Strings point into the table. */
struct line_header {
    struct encoding encoding;
    uint8_t minimum_instruction_length;
    uint8_t operations_per_instruction; /* over 1 for VLIW */
    int8_t line_base;
    uint8_t line_range, opcode_base;
    const uint8_t *operand_counts;        /* of the opcodes from 1 on */
    line_entry_vector directories, files; /* by their indexes in the DWARF */
    struct cursor program;
};

/* Returns a description of what is malformed, or nullptr. */
const char *line_header_read(const struct raw_unit *raw, uint8_t address_size,
                             struct line_header *header);

void line_header_free(struct line_header *header);

/* Reads a file as DWARF 2 to 4 have it. False at the end of the list. */
bool line_header_read_legacy_file(struct line_header *header, struct cursor *at);

#endif
