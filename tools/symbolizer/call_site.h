/* Reads a binary's machine code, to test whether an address can be a return address. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_CALL_SITE_H
#define SYMDEX_TOOLS_SYMBOLIZER_CALL_SITE_H

#include "format/object/object_file.h"

enum call_kind {
    CALL_UNKNOWN, /* the file has no code, or its architecture is neither x86 nor AArch64 */
    CALL_NONE,
    CALL_DIRECT,
    CALL_INDIRECT,
    CALL_OUTSIDE_CODE,
};

/* Classifies the instruction that ends at `return_address`. Sets `*target` for CALL_DIRECT. */
enum call_kind call_site_decode(const struct object_file *binary, uint64_t return_address,
                                uint64_t *target);

/* Copies the binary's code over the `size` bytes of `code`, which end at the address `end`. Bytes
 * before the start of the segment stay unchanged. False if the last byte is not in the binary's
 * code. */
bool call_site_read_code(const struct object_file *binary, uint64_t end, size_t size,
                         uint8_t *code);

/* Whether x86-64's signal trampoline is at `address`. A stripped libc has no symbol for it. */
bool call_site_is_sigreturn(const struct object_file *binary, uint64_t address);

#endif
