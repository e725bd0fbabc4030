#include "tools/support/timeout.h"

#include <setjmp.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static thread_local sigjmp_buf *volatile timeout_jump_buffer;

static void handle_timeout(int)
{
    if (timeout_jump_buffer)
        siglongjmp(*timeout_jump_buffer, 1);
}

static bool run_with_timer(void (*function)(void *context), void *context, timer_t timer,
                           long milliseconds)
{
    sigjmp_buf jump_buffer;
    if (sigsetjmp(jump_buffer, false) != 0) {
        timeout_jump_buffer = nullptr;
        return false;
    }
    timeout_jump_buffer = &jump_buffer;
    struct itimerspec limit = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000000}};
    timer_settime(timer, 0, &limit, nullptr);
    function(context);
    timeout_jump_buffer = nullptr;
    return true;
}

bool run_with_timeout(void (*function)(void *context), void *context, long milliseconds)
{
    /* Not deferred, because the handler never returns to unblock the signal. */
    struct sigaction action = {.sa_handler = handle_timeout, .sa_flags = SA_NODEFER | SA_RESTART};
    sigaction(SIGVTALRM, &action, nullptr);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event._sigev_un._tid = gettid();
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return false;
    bool finished = run_with_timer(function, context, timer, milliseconds);
    timer_delete(timer);
    return finished;
}
