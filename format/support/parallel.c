#include "format/support/parallel.h"

#include "format/support/scope.h"
#include "format/support/vector.h"

#include <errno.h>

/* The default of 8 MiB a thread would count against `ulimit -v`. */
enum { STACK_SIZE = 2 << 20 };

struct thread_team {
    void (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next_index;
    struct scope *scope; /* the caller's, as are the cores */
    struct cores cores;
};

unsigned cores_read(struct cores *cores)
{
    if (sched_getaffinity(0, sizeof cores->mask, cores->mask) != 0)
        return 1;
    return (unsigned)CPU_COUNT_S(sizeof cores->mask, cores->mask);
}

static void run_tasks(void *context)
{
    struct thread_team *team = context;
    for (size_t index; (index = atomic_fetch_add(&team->next_index, 1)) < team->count;) {
        scope_check_abort();
        team->task(team->context, index);
    }
}

static void *run_worker(void *context)
{
    struct thread_team *team = context;
    sched_setaffinity(0, sizeof team->cores.mask, team->cores.mask);
    scope_run(team->scope, run_tasks, team);
    return nullptr;
}

/* `cores` may be nullptr. Returns pthread_create's result. */
static int start_worker(struct thread_team *team, const struct cores *cores, pthread_t *thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    if (cores)
        pthread_attr_setaffinity_np(&attributes, sizeof cores->mask, cores->mask);
    int result = pthread_create(thread, &attributes, run_worker, team);
    pthread_attr_destroy(&attributes);
    return result;
}

/* Linux often queues a new thread behind its creator, where it waits some milliseconds beside an
 * idle core. That is as long as a small file's whole pass. So each thread starts on the other
 * cores, unless a sandbox refuses that, and gets them all back once it runs. */
static size_t start_workers(struct thread_team *team, pthread_t *threads, size_t count)
{
    bool sets_affinity = cores_read(&team->cores) > 1;
    struct cores other_cores = team->cores;
    CPU_CLR_S((size_t)sched_getcpu(), sizeof other_cores.mask, other_cores.mask);
    size_t started_count = 0;
    while (started_count < count) {
        int result =
            start_worker(team, sets_affinity ? &other_cores : nullptr, &threads[started_count]);
        if (result == 0)
            started_count++;
        else if (sets_affinity && result != EAGAIN)
            sets_affinity = false;
        else
            break;
    }
    return started_count;
}

void parallel_for(unsigned jobs, size_t count, void (*task)(void *context, size_t index),
                  void *context)
{
    struct thread_team team = {
        .task = task, .context = context, .count = count, .scope = scope_get_current()};
    size_t thread_count = MIN(jobs, count);
    pthread_t *threads = thread_count > 1 ? ALLOCATE(pthread_t, thread_count - 1) : nullptr;
    size_t started_count = threads ? start_workers(&team, threads, thread_count - 1) : 0;
    scope_run(team.scope, run_tasks, &team);
    while (started_count > 0)
        pthread_join(threads[--started_count], nullptr);
    memory_free(threads);
    scope_check_abort();
}
