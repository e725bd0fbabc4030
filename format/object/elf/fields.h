/* Reads <elf.h>'s structures from a file of any class and byte order. */
#ifndef SYMDEX_FORMAT_OBJECT_ELF_FIELDS_H
#define SYMDEX_FORMAT_OBJECT_ELF_FIELDS_H

#include "format/support/endian.h"

#include <elf.h>
#include <stddef.h>

/* A field of one of <elf.h>'s structures, in the file's class and byte order. */
#define FIELD_OF(type, binary, record, field)                                                      \
    load_uint((record) + offsetof(type, field), sizeof((type *)0)->field, (binary)->big_endian)
#define FIELD(binary, type, record, field)                                                         \
    ((binary)->is_64 ? FIELD_OF(Elf64_##type, binary, record, field)                               \
                     : FIELD_OF(Elf32_##type, binary, record, field))
#define SIZE_OF(binary, type) ((binary)->is_64 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

#endif
