/* Compiler hints for hot code, and the element count of an array. */
#ifndef SYMDEX_FORMAT_SUPPORT_HINTS_H
#define SYMDEX_FORMAT_SUPPORT_HINTS_H

#define ALWAYS_INLINE [[gnu::always_inline]] static inline
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof *(array))
#endif
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#endif
