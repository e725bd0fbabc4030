/* LLVM's C++ demangler, in bounded memory. It takes no lock, so a timeout may abandon it. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_LLVM_DEMANGLE_H
#define SYMDEX_TOOLS_SYMBOLIZER_LLVM_DEMANGLE_H

#include <stddef.h>
#include <stdint.h>

/* Start from `= {}`. */
struct llvm_demangler {
    uint8_t *small_arena; /* enough for real names, and kept between them */
    uint8_t *large_arena; /* mapped for one name */
};

/* Call these before and after each llvm_demangle, whether that returns or is abandoned. */
void llvm_demangler_prepare(struct llvm_demangler *demangler);
void llvm_demangler_release(struct llvm_demangler *demangler);

/* The readable name, valid until llvm_demangler_release. nullptr if `name` is malformed or needs
 * too much memory. */
const char *llvm_demangle(struct llvm_demangler *demangler, const char *name);

void llvm_demangler_deinit(struct llvm_demangler *demangler);

#endif
