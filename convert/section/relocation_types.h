/* What each relocation that compilers put in debug sections does, from the processors' ABIs. */
#ifndef SYMDEX_CONVERT_SECTION_RELOCATION_TYPES_H
#define SYMDEX_CONVERT_SECTION_RELOCATION_TYPES_H

#include <stdint.h>

/* The target is the symbol's address plus the addend. */
enum relocation_action {
    RELOCATE_NOTHING, /* a hint, or a value that no index holds: a thread-local offset, a TOC */
    RELOCATE_SET,
    RELOCATE_SET_DISTANCE, /* from the field to the target */
    RELOCATE_ADD,
    RELOCATE_SUBTRACT,
};

/* A ULEB128 keeps the length that the assembler gave it. */
enum { RELOCATION_ULEB128 = 0 };

struct relocation_type {
    uint16_t machine;
    uint16_t type;
    enum relocation_action action;
    uint8_t bits; /* the field's width, or RELOCATION_ULEB128 */
};

/* nullptr for an unknown one. */
const struct relocation_type *relocation_type_find(uint32_t machine, uint32_t type);

#endif
