/* Child processes, in which a crash of the converter costs only one input. */
#ifndef SYMDEX_TOOLS_SUPPORT_SUBPROCESS_H
#define SYMDEX_TOOLS_SUPPORT_SUBPROCESS_H

#include "format/support/error.h"

#include <stddef.h>
#include <sys/types.h>

/* Like fork, but the child dies with its parent. It should leave by _exit. */
pid_t subprocess_start(void);

/* Makes this child outlive its parent and its process group, and closes every descriptor but
 * `kept_fds`, so that no client waits for it. */
void subprocess_detach(const int *kept_fds, size_t count);

/* Says how a child ended that did not finish its work on `input`. `status` is waitpid's. */
void subprocess_describe_failure(int status, const char *input, struct error *error);

/* Zeroed memory in which later children leave their results. Fails as memory_allocate does. */
void *shared_memory_create(size_t size);
void shared_memory_destroy(void *memory, size_t size);

#endif
