#include "format/support/scope.h"

#include <setjmp.h>
#include <stdlib.h>

/* One call of scope_run. */
struct scope_frame {
    struct scope *scope;
    struct unwind_guard *innermost_guard;
    jmp_buf exit;
};

/* In a library from dlopen, the default model allocates at a thread's first access, and aborts the
 * process if that fails. */
[[gnu::tls_model("initial-exec")]] static thread_local struct scope_frame *current_frame;

bool scope_run(struct scope *scope, void (*task)(void *context), void *context)
{
    struct scope_frame *const outer_frame = current_frame;
    struct scope_frame frame = {.scope = scope};
    current_frame = scope ? &frame : nullptr;
    if (setjmp(frame.exit) == 0) // NOLINT(cert-err52-cpp)
        task(context);
    current_frame = outer_frame;
    return !scope || !scope->is_aborted;
}

struct scope *scope_get_current(void)
{
    return current_frame ? current_frame->scope : nullptr;
}

const char *scope_get_temporary_directory(const struct scope *scope)
{
    const char *directory =
        scope && scope->temporary_directory ? scope->temporary_directory : secure_getenv("TMPDIR");
    return directory && *directory ? directory : "/var/tmp"; /* /tmp is often in memory */
}

void scope_abort(void)
{
    current_frame->scope->is_aborted = true;
    while (current_frame->innermost_guard)
        unwind_guard_release(current_frame->innermost_guard);
    longjmp(current_frame->exit, 1); // NOLINT(cert-err52-cpp)
}

void scope_check_abort(void)
{
    if (current_frame &&
        atomic_load_explicit(&current_frame->scope->is_aborted, memory_order_relaxed))
        scope_abort();
}

static void unlock_mutex(void *mutex)
{
    pthread_mutex_unlock(mutex);
}

void scope_lock(struct unwind_guard *guard)
{
    pthread_mutex_lock(guard->resource);
    guard->release = unlock_mutex;
    unwind_guard_push(guard);
    scope_check_abort();
}

void unwind_guard_push(struct unwind_guard *guard)
{
    if (current_frame) {
        guard->outer = current_frame->innermost_guard;
        current_frame->innermost_guard = guard;
    }
}

void unwind_guard_pop(struct unwind_guard *guard)
{
    if (current_frame)
        current_frame->innermost_guard = guard->outer;
}

void unwind_guard_release(struct unwind_guard *guard)
{
    unwind_guard_pop(guard);
    guard->release(guard->resource);
}
