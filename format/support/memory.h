/*
 * Allocation that never returns nullptr. Inside a scope (scope.h) it is counted against the scope's
 * limit, a failure aborts the scope, and only memory_free may free it. Outside, it is malloc's.
 */
#ifndef SYMDEX_FORMAT_SUPPORT_MEMORY_H
#define SYMDEX_FORMAT_SUPPORT_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

[[gnu::returns_nonnull, gnu::malloc]] void *memory_allocate(size_t size);
[[gnu::returns_nonnull, gnu::malloc]] void *memory_allocate_zeroed(size_t count, size_t size);
[[gnu::returns_nonnull]] void *memory_reallocate(void *memory, size_t size);
[[gnu::returns_nonnull, gnu::malloc]] void *memory_copy(const void *bytes, size_t size);

/* Also takes nullptr, and memory from malloc. */
void memory_free(void *memory);

/* Raises the current scope's limit by `size`, unless an earlier call raised it by more. */
void memory_exempt(size_t size);

/* Reports that `size` bytes cannot be had: aborts the scope, or else calls memory_exit. */
[[noreturn]] void memory_fail(size_t size);

/* Reports that `what`, such as "a table of the index", has outgrown 32 bits. Ends as memory_fail
 * does. */
[[noreturn]] void memory_fail_overflow(const char *what);

/* Ends a program that ran out of memory outside any scope. A program may define its own. */
[[noreturn]] void memory_exit(size_t size);

/* Frees all that a scope still owns, once its threads have left it. */
struct scope;
void memory_free_all(struct scope *scope);

#define ALLOCATE(type, count) ((type *)memory_allocate(sizeof(type) * (count)))
#define ALLOCATE_ZEROED(type, count) ((type *)memory_allocate_zeroed(count, sizeof(type)))

#endif
