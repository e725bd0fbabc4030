/* Two threads write one variable, inside an inlined function. */
#include <pthread.h>
#include <stdatomic.h>

long tally[4];
static atomic_int written; /* relaxed, so it puts the writes in order without synchronising them */

__attribute__((always_inline)) static inline void count(void)
{
    tally[2] = 1; /* writes */
}

static void *worker(void *argument)
{
    count(); /* calls count */
    atomic_store_explicit(&written, 1, memory_order_relaxed);
    return argument;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    while (!atomic_load_explicit(&written, memory_order_relaxed))
        continue;
    tally[2] = 2;
    return pthread_join(thread, NULL);
}
