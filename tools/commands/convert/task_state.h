/* The state of one task while it runs, and the rules for the file that is already at its output. */
#ifndef SYMDEX_TOOLS_COMMANDS_CONVERT_TASK_STATE_H
#define SYMDEX_TOOLS_COMMANDS_CONVERT_TASK_STATE_H

#include "convert/support/atomic_file.h"
#include "query/symdex.h"
#include "tools/commands/convert/batch.h"

struct task_state {
    const struct task *task;
    const struct batch_options *options;
    struct convert_options convert_options;
    struct error error;
    struct object_file binary; /* not open if the input is an index */
    struct stat input_status;
    unsigned input_detail; /* the most that the input can give */
    struct atomic_file file;
    struct convert_report report;
    bool paths_may_differ; /* between the index that stays and the one that was asked for */
};

/* Opens the index file at `path` with all of its bytes loaded, and verifies it. */
symdex_status open_verified_index(const char *path, symdex_error *library_error, symdex **index);

/* Before the conversion. OUTCOME_PENDING means that it must run. */
enum outcome existing_check_before(struct task_state *state);

/* Whether existing_check_after has anything to decide. */
bool existing_needs_check_after(const struct task_state *state);

/* Compares the output with the `fresh` index that would replace it. OUTCOME_PENDING and
 * OUTCOME_UP_TO_DATE, which means identical bytes, allow the replacement. */
enum outcome existing_check_after(struct task_state *state, const symdex *fresh);

/* Whether the output exists and may hold what --detail=functions or --prefix-map exclude. */
bool existing_reveals_paths(const struct task_state *state);

/* Reports that as the task's failure. */
enum outcome existing_reject_paths(struct task_state *state);

#endif
