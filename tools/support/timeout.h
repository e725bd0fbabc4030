/* A CPU timeout for a function that cannot be cancelled. */
#ifndef SYMDEX_TOOLS_SUPPORT_TIMEOUT_H
#define SYMDEX_TOOLS_SUPPORT_TIMEOUT_H

/* Calls `function`, and abandons it once this thread has spent that much processor time in it. So
 * it must not allocate or lock. Returns false if it was abandoned, or if there is no timer. */
bool run_with_timeout(void (*function)(void *context), void *context, long milliseconds);

#endif
