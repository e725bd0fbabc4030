/* In ppc64's ELFv1 ABI, a function's symbol is the address of a descriptor in `.opd`, whose first
 * word is the address of the code. A separate debug file lacks those bytes: the binary has them. */
#ifndef SYMDEX_CONVERT_SYMTAB_FUNCTION_DESCRIPTORS_H
#define SYMDEX_CONVERT_SYMTAB_FUNCTION_DESCRIPTORS_H

#include "format/object/object_file.h"
#include "format/support/vector.h"

struct function_descriptors {
    const struct object_section *section; /* nullptr if the binary has none */
    byte_vector bytes;                    /* the caller frees them, even after a failure */
    bool big_endian;
};

bool function_descriptors_load(const struct object_file *binary, struct error *error,
                               struct function_descriptors *descriptors);

/* False unless `address` is a descriptor's. */
bool function_descriptors_resolve(const struct function_descriptors *descriptors, uint64_t address,
                                  uint64_t *code);

#endif
