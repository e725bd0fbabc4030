/*
 * The one error convention: a function that can fail takes a `struct error *`, and returns false,
 * nullptr or -1 after it has set that. Callers branch on the code, never on the message.
 * An error keeps the first failure that any thread records. Start from `= {}`.
 */
#ifndef SYMDEX_FORMAT_SUPPORT_ERROR_H
#define SYMDEX_FORMAT_SUPPORT_ERROR_H

#include <stdatomic.h>

enum error_code {
    ERROR_NONE,
    ERROR_SYSTEM, /* a system call failed: see `system_error` */
    ERROR_NO_MEMORY,
    ERROR_INVALID_ARGUMENT, /* an option, an operand or a request */
    ERROR_WRONG_FORMAT,     /* the file is of another kind */
    ERROR_UNSUPPORTED,      /* a valid version or feature that symdex does not read */
    ERROR_MALFORMED,
    ERROR_LIMIT, /* one in docs/limits.md */
    ERROR_NOT_FOUND,
    ERROR_MISMATCH, /* the file is from another build */
    ERROR_CANCELLED,
};

struct error {
    _Atomic enum error_code code;
    int system_error;     /* errno, or 0 */
    unsigned detail_size; /* of the end of `message`, which a brief report omits */
    char message[2048];   /* one line that names the file, the cause and the values */
};

/* Each of these does nothing if `error` is set already, and returns false, so that a failing
 * function can end with `return error_set(...)`. */
[[gnu::format(printf, 3, 4), gnu::cold]]
bool error_set(struct error *error, enum error_code code, const char *format, ...);

/* Sets ERROR_SYSTEM, or ERROR_NO_MEMORY for ENOMEM, and appends ": " and errno's description. */
[[gnu::format(printf, 2, 3), gnu::cold]]
bool error_set_errno(struct error *error, const char *format, ...);

/* Appends `prefix` and `detail`, such as a list of paths, to an error that this thread has set. */
void error_append_detail(struct error *error, const char *prefix, const char *detail);

/* Whether an errno value means that memory or file descriptors ran out. */
bool errno_is_exhaustion(int system_error);

bool error_copy(struct error *error, const struct error *cause);

static inline bool error_is_set(const struct error *error)
{
    return atomic_load_explicit(&error->code, memory_order_relaxed) != ERROR_NONE;
}

#endif
