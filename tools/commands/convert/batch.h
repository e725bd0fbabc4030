/*
 * `symdex convert`: converts files and directory trees to indexes.
 *
 *     plan.c lists the tasks -> schedule.c assigns threads -> task.c runs one -> summary.c reports
 */
#ifndef SYMDEX_TOOLS_COMMANDS_CONVERT_BATCH_H
#define SYMDEX_TOOLS_COMMANDS_CONVERT_BATCH_H

#include "convert/container/member.h"
#include "convert/convert.h"
#include "format/support/vector.h"
#include "tools/support/output.h"

struct batch_options {
    struct convert_options convert; /* `jobs` and `max_memory` are for all tasks, and not 0 */
    const char *arch;
    const char *output; /* for a single task */
    const char *store;
    bool has_detail; /* without --detail, an input index keeps its own */
    bool gsym, force, quiet, json;
};

enum outcome {
    OUTCOME_PENDING,
    OUTCOME_CONVERTED,
    OUTCOME_UP_TO_DATE,
    OUTCOME_KEPT,      /* the existing index has more information */
    OUTCOME_DUPLICATE, /* another input is the same build and has the same output */
    OUTCOME_SKIPPED,   /* it was found in a tree, and has no DWARF */
    OUTCOME_FAILED,
    OUTCOME_COUNT
};

/* One index to make: of a file, or of a slice of one. */
struct task {
    char *input;
    char *output;                /* nullptr if it can have none */
    char arch[BINARY_ARCH_SIZE]; /* "" unless the file is universal */
    struct identity id;
    struct container_member member; /* if it was found in an archive; otherwise its size is 0 */
    struct object_file *unpacked; /* if the plan kept the input open, so that it is unpacked once */
    const char *skip_reason;      /* if it is not that there is no DWARF */
    bool is_explicit;             /* by the user, not found in a tree */
    bool is_index;                /* to be reduced or copied */
    bool has_dwarf, debug_only, is_gsym;
    bool lacks_build_id;    /* a linked ELF file, which could have one */
    const char *debug_file; /* another task's input that holds this one's DWARF */
    uint64_t weight;        /* the estimated cost, in bytes */

    bool needs_all_memory; /* a share of the ceiling was too little */

    enum outcome outcome;
    char *message; /* why it was not converted, or what its index lacks; may be nullptr */
    uint64_t size;
    unsigned missing;
    double seconds;
};

/* The result of one task. It holds no pointer, so a child process can fill it in. */
struct task_result {
    enum outcome outcome;
    struct error message;
    uint64_t size;
    unsigned missing;
    double seconds;
};

struct batch {
    const struct batch_options *options;
    VECTOR(struct task) tasks;
    size_t ignored;        /* files in trees that are not binaries */
    size_t unpacked_count; /* of tasks that have `unpacked` */
    bool has_tree;
    struct output out;
};

/* Whether an operand is a directory to walk. A dSYM bundle is not. */
bool plan_is_tree(const char *path);

/* Adds the tasks of an operand. What cannot be read becomes a task that has failed. */
void plan_add(struct batch *batch, const char *operand);

void plan_free(struct batch *batch);

/* Opens the task's input, which is not an index. */
bool plan_open_input(const struct task *task, const char *arch, struct error *error,
                     struct object_file *binary);

/* The size of `path` without its trailing slashes. */
size_t plan_trim_slashes(const char *path);

/* The output that is named after the first `stem` bytes of the task's input, from memory_allocate.
 */
char *plan_name_sidecar(const struct batch_options *options, const struct task *task, size_t stem);

/* Sorts the tasks, and ensures that none writes the output of another task or of a sibling file. */
void collisions_resolve(struct batch *batch);

/* Runs every pending task, and passes each task to summary_add. */
void schedule_run(struct batch *batch);

/* `convert_options` has this task's threads and its progress callback. */
void task_run(const struct task *task, const struct batch_options *options,
              const struct convert_options *convert_options, struct task_result *result);

void summary_add(struct batch *batch, const struct task *task);

/* False if any task failed. */
bool summary_finish(struct batch *batch, double seconds);

#endif
