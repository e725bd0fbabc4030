# LLVM's demangler is one member of libc++abi.a. Renaming its references gives it the bounded
# allocator of tools/symbolizer/llvm_demangle.c, and leaves the C++ runtime out of the executable.

find_library(SYMDEX_ARCHIVE_cxxabi libc++abi.a REQUIRED)
set(SYMDEX_LLVM_DEMANGLER ${PROJECT_BINARY_DIR}/llvm_demangler.o)
set(renames ${CMAKE_CURRENT_LIST_DIR}/llvm-demangler.symbols)
add_custom_command(OUTPUT ${SYMDEX_LLVM_DEMANGLER}
  COMMAND ${CMAKE_AR} x ${SYMDEX_ARCHIVE_cxxabi} cxa_demangle.cpp.o
  COMMAND ${CMAKE_OBJCOPY} --redefine-syms=${renames} cxa_demangle.cpp.o ${SYMDEX_LLVM_DEMANGLER}
  DEPENDS ${SYMDEX_ARCHIVE_cxxabi} ${renames}
  VERBATIM)
