/* Readable names for C++, Rust (both schemes) and D, in libiberty's spelling. A C++ name that
 * libiberty does not know goes to LLVM's demangler. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_DEMANGLE_H
#define SYMDEX_TOOLS_SYMBOLIZER_DEMANGLE_H

/* A name stays mangled if it is longer than the first, or would become longer than the second: a
 * few hundred bytes of back references can stand for terabytes. */
enum { DEMANGLE_NAME_LIMIT = 256 * 1024, DEMANGLE_TEXT_LIMIT = 4 * 1024 * 1024 };

/* A name also stays mangled if demangling takes this much CPU time, where real names take
 * microseconds. */
enum { DEMANGLE_MILLISECONDS_LIMIT = 500 };

enum { DEMANGLE_CXX = 1, DEMANGLE_RUST = 2, DEMANGLE_D = 4, DEMANGLE_ALL = 7 };

/* With DEMANGLE_CXX: try LLVM's demangler first, for LLVM's spelling. */
enum { DEMANGLE_LLVM_FIRST = 8 };

/* Caches its results by the name's contents, within a bound on memory. For one thread. */
struct demangler;

struct demangler *demangler_create(unsigned languages);
void demangler_destroy(struct demangler *demangler);

/* The readable name, valid until the next call. Returns `name` itself if that is not mangled, or if
 * `demangler` is nullptr. A suffix such as "@plt" is kept. */
const char *demangle(struct demangler *demangler, const char *name);

#endif
