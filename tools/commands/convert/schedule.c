/* The largest task starts first, and each gets threads and memory in proportion to its share of the
 * work that is left. So a thousand small files take a core each, and one large file takes them all.
 * Tasks run in child processes, so that a crash costs only one. */
#include "tools/commands/convert/batch.h"

#include "format/support/text.h"
#include "tools/support/progress.h"
#include "tools/support/subprocess.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REDRAW_NANOSECONDS = 100 * 1000 * 1000 };

/* Starting a process costs more than a small file does, so a child takes a chunk of small files. */
enum { SMALL_WEIGHT = 1 << 20, CHUNK_SIZE_MAX = 32 };

/* What this process is assumed to take, and the least that a child gets, plus a quarter of its
 * task's weight. */
enum { PARENT_MEMORY = 3 << 20, TASK_MEMORY = 512, CHILD_MEMORY_MIN = 16 << 20 };

/* A child's work, in memory that it shares. */
struct worker_slot {
    size_t count; /* 0 if the slot is free */
    pid_t child;
    unsigned threads;
    size_t max_memory;
    _Atomic double done;
    struct task *tasks[CHUNK_SIZE_MAX];
    struct task_result results[CHUNK_SIZE_MAX];
};

struct schedule {
    struct batch *batch;
    VECTOR(struct task *) queue; /* the largest last */
    struct worker_slot *slots;
    size_t slot_count;
    unsigned busy_thread_count;
    size_t total_memory, free_memory; /* for children */
    double total_weight, unfinished_weight;
    struct progress progress;
};

static void record_result(struct schedule *schedule, struct task *task,
                          const struct task_result *result)
{
    task->outcome = result->outcome;
    task->message = error_is_set(&result->message) ? string_copy(result->message.message) : nullptr;
    task->size = result->size;
    task->missing = result->missing;
    task->seconds = result->seconds;
    schedule->unfinished_weight -= (double)task->weight;
    progress_clear(&schedule->progress);
    summary_add(schedule->batch, task);
}

static void run_in_process(struct schedule *schedule, struct task *task, bool show_progress)
{
    struct convert_options convert_options = schedule->batch->options->convert;
    if (show_progress) {
        schedule->progress.label = task->input;
        convert_options.progress = progress_update;
        convert_options.context = &schedule->progress;
    }
    struct task_result result = {};
    task_run(task, schedule->batch->options, &convert_options, &result);
    record_result(schedule, task, &result);
}

static void store_progress(void *context, double done)
{
    ((struct worker_slot *)context)->done = done;
}

/* Chunks get shorter as the queue does, so that the cores finish together. */
static size_t get_chunk_size(const struct schedule *schedule)
{
    size_t length = schedule->queue.count / (2UL * schedule->batch->options->convert.jobs);
    return VECTOR_LAST(&schedule->queue)->weight > SMALL_WEIGHT
               ? 1
               : MAX(MIN(length, CHUNK_SIZE_MAX), 1);
}

static size_t get_memory_share(const struct schedule *schedule, const struct task *task,
                               unsigned thread_count)
{
    size_t least = task->needs_all_memory ? SIZE_MAX : CHILD_MEMORY_MIN + (task->weight / 4);
    size_t share = schedule->total_memory / schedule->batch->options->convert.jobs * thread_count;
    return MIN(MAX(MIN(share, schedule->free_memory), least), schedule->total_memory);
}

/* False if there is not enough free memory, or no process may start. */
static bool start_child(struct schedule *schedule)
{
    struct worker_slot *slot = schedule->slots;
    while (slot->count)
        slot++;
    size_t count = get_chunk_size(schedule);
    for (size_t i = 0; i < count; i++) {
        slot->tasks[i] = schedule->queue.items[schedule->queue.count - 1 - i];
        slot->results[i] = (struct task_result){};
    }
    slot->done = 0;

    struct convert_options convert_options = schedule->batch->options->convert;
    double thread_share = convert_options.jobs * (double)slot->tasks[0]->weight /
                          MAX(schedule->unfinished_weight, 1.0);
    unsigned thread_count = MAX((unsigned)(thread_share + 0.5), 1U);
    convert_options.jobs = MIN(thread_count, convert_options.jobs - schedule->busy_thread_count);
    convert_options.max_memory = get_memory_share(schedule, slot->tasks[0], convert_options.jobs);
    if (convert_options.max_memory > schedule->free_memory)
        return false;
    convert_options.progress = count == 1 ? store_progress : nullptr;
    convert_options.context = slot;
    pid_t child = subprocess_start();
    if (child == 0) {
        for (size_t i = 0; i < count; i++)
            task_run(slot->tasks[i], schedule->batch->options, &convert_options, &slot->results[i]);
        _exit(0);
    }
    if (child < 0)
        return false;
    slot->count = count;
    slot->child = child;
    slot->threads = convert_options.jobs;
    slot->max_memory = convert_options.max_memory;
    schedule->free_memory -= slot->max_memory;
    schedule->busy_thread_count += slot->threads;
    schedule->queue.count -= count;
    return true;
}

static void draw_progress(struct schedule *schedule)
{
    double done = schedule->total_weight - schedule->unfinished_weight;
    for (size_t i = 0; i < schedule->slot_count; i++) {
        const struct worker_slot *slot = &schedule->slots[i];
        done += slot->count ? slot->done * (double)slot->tasks[0]->weight : 0;
    }
    progress_update(&schedule->progress, done / MAX(schedule->total_weight, 1.0));
}

/* If the child died, its current task has failed, and the later ones are queued again. So is
 * a task that may fit under the whole ceiling. */
static void collect_results(struct schedule *schedule, struct worker_slot *slot, int status)
{
    bool died = false;
    for (size_t i = 0; i < slot->count; i++) {
        struct task_result *result = &slot->results[i];
        bool lacked_memory = result->outcome == OUTCOME_FAILED &&
                             result->message.code == ERROR_LIMIT &&
                             slot->max_memory < schedule->total_memory;
        if (died || lacked_memory) {
            slot->tasks[i]->needs_all_memory |= lacked_memory;
            VECTOR_PUSH(&schedule->queue, slot->tasks[i]);
            continue;
        }
        died = result->outcome == OUTCOME_PENDING;
        if (died) {
            result->outcome = OUTCOME_FAILED;
            subprocess_describe_failure(status, slot->tasks[i]->input, &result->message);
        }
        record_result(schedule, slot->tasks[i], result);
    }
    schedule->free_memory += slot->max_memory;
    schedule->busy_thread_count -= slot->threads;
    slot->count = 0;
}

static void wait_for_child(struct schedule *schedule, const sigset_t *child_signal)
{
    const struct timespec redraw = {.tv_nsec = REDRAW_NANOSECONDS};
    int status = 0;
    pid_t child;
    while ((child = waitpid(-1, &status, WNOHANG)) == 0) {
        draw_progress(schedule);
        sigtimedwait(child_signal, nullptr, &redraw);
    }
    for (size_t i = 0; i < schedule->slot_count; i++)
        if (schedule->slots[i].count && schedule->slots[i].child == child)
            collect_results(schedule, &schedule->slots[i], status);
}

static void run_children(struct schedule *schedule)
{
    unsigned jobs = schedule->batch->options->convert.jobs;
    size_t max_memory = schedule->batch->options->convert.max_memory;
    size_t own_memory = PARENT_MEMORY + (schedule->batch->tasks.count * TASK_MEMORY);
    schedule->total_memory = schedule->free_memory =
        MAX(max_memory - MIN(own_memory, max_memory), CONVERT_MEMORY_MIN);
    schedule->slot_count = MIN(schedule->queue.count, jobs);
    schedule->slots = shared_memory_create(schedule->slot_count * sizeof *schedule->slots);
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, nullptr);
    while (schedule->queue.count || schedule->busy_thread_count) {
        if (schedule->queue.count && schedule->busy_thread_count < jobs && start_child(schedule))
            continue;
        if (schedule->busy_thread_count)
            wait_for_child(schedule, &child_signal);
        else /* no process may start */
            run_in_process(schedule, schedule->queue.items[--schedule->queue.count], false);
    }
    sigprocmask(SIG_UNBLOCK, &child_signal, nullptr);
    shared_memory_destroy(schedule->slots, schedule->slot_count * sizeof *schedule->slots);
}

static int compare_weights(const void *left, const void *right)
{
    const struct task *a = *(const struct task *const *)left;
    const struct task *b = *(const struct task *const *)right;
    return a->weight != b->weight ? COMPARE(a->weight, b->weight) : COMPARE(b, a);
}

void schedule_run(struct batch *batch)
{
    struct schedule schedule = {.batch = batch};
    VECTOR_FOR_EACH (task, &batch->tasks) {
        if (task->outcome == OUTCOME_PENDING) {
            VECTOR_PUSH(&schedule.queue, task);
            schedule.total_weight += (double)task->weight;
        } else {
            summary_add(batch, task);
        }
    }
    schedule.unfinished_weight = schedule.total_weight;
    char *label = string_format("%zu files", schedule.queue.count);
    progress_init(&schedule.progress, label, !batch->options->quiet);
    if (schedule.queue.count == 1 && batch->tasks.count == 1) {
        run_in_process(&schedule, schedule.queue.items[0], true);
    } else if (schedule.queue.count) {
        qsort((void *)schedule.queue.items, schedule.queue.count, sizeof(struct task *),
              compare_weights);
        run_children(&schedule);
    }
    free(label);
    free((void *)schedule.queue.items);
}
