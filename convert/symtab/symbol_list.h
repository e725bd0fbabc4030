/* The symbols that the converter has read from symbol tables. */
#ifndef SYMDEX_CONVERT_SYMTAB_SYMBOL_LIST_H
#define SYMDEX_CONVERT_SYMTAB_SYMBOL_LIST_H

#include "format/support/vector.h"

#include <stdint.h>

/* A function, variable or label in a section that occupies memory. */
struct object_symbol {
    uint64_t address; /* of its first byte: no Thumb bit, no tag, no descriptor */
    uint64_t size;    /* 0 if the table gives none */
    uint64_t limit;   /* the end of its section */
    uint32_t name;    /* an offset in `strings`; without the underscore that Mach-O adds */
    uint32_t file;    /* the same, of the STT_FILE name before a local symbol; else 0 */
    bool code;        /* its section is executable */
    bool local;
};

struct object_symbols {
    /* Of two with one address and size, the later is the better name. One symbol may come twice. */
    VECTOR(struct object_symbol) list;
    bool in_first_use_order; /* lld wrote the table */
    byte_vector strings;     /* terminated; offset 0 is "" */
};

#endif
