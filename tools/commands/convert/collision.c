/* Files that map to one output: `app`, `app.debug` and `app.dSYM`, or equal build IDs in a store.
 */
#include "tools/commands/convert/task_state.h"

#include "convert/container/container.h"
#include "convert/fingerprint.h"
#include "format/index/sidecar.h"
#include "format/support/hints.h"
#include "format/support/text.h"
#include "query/locate/confirm.h"
#include "tools/commands/convert/content.h"

#include <unistd.h>

struct program_identity {
    struct fingerprint fingerprint;
    bool has_dwarf, debug_only;
};

static bool read_program(const char *path, const char *arch, struct error *error,
                         struct program_identity *program)
{
    struct object_file binary;
    if (!container_open_object(path, arch, error, &binary))
        return false;
    program->has_dwarf = object_file_has_dwarf(&binary);
    program->debug_only = binary.debug_only;
    bool ok =
        fingerprint_compute_decompressed(&binary, FINGERPRINT_FULL, error, &program->fingerprint);
    object_file_close(&binary);
    return ok;
}

/* nullptr if both files can be of one program. Otherwise what differs. */
static const char *find_mismatch(struct program_identity first, struct program_identity other)
{
    /* Without a build ID, a stripped binary and a debug file have no identity hash in common. */
    if (first.fingerprint.id.kind == ID_HASHES && other.fingerprint.id.kind == ID_HASHES &&
        !first.has_dwarf && other.debug_only)
        other.fingerprint.id = first.fingerprint.id;
    return first.has_dwarf ? fingerprint_find_mismatch(&first.fingerprint, &other.fingerprint)
                           : fingerprint_find_mismatch(&other.fingerprint, &first.fingerprint);
}

static void fail_task(struct task *task, char *message)
{
    task->outcome = OUTCOME_FAILED;
    task->message = message;
}

/* Moves `app.debug` to `app.debug.symdex`. False if the output has the input's whole name. */
static bool use_full_name(const struct batch_options *options, struct task *task)
{
    char *output = plan_name_sidecar(options, task, plan_trim_slashes(task->input));
    bool changed = strcmp(output, task->output) != 0;
    free(task->output);
    task->output = output;
    return changed;
}

/* ---- Files that are not inputs ---- */

static bool read_index_fingerprint(const char *path, struct fingerprint *fingerprint)
{
    symdex *index;
    bool ok = open_verified_index(path, nullptr, &index) == SYMDEX_OK &&
              index_read_fingerprint(index, fingerprint) == SYMDEX_OK;
    symdex_close(index);
    return ok;
}

/* Whether the index at the task's output describes `owner`, and the input is another program. */
static bool is_output_of(const struct task *task, const struct program_identity *owner)
{
    struct error ignored = {};
    struct program_identity input = {};
    struct fingerprint recorded;
    return (task->is_index ? read_index_fingerprint(task->input, &input.fingerprint)
                           : read_program(task->input, task->arch, &ignored, &input)) &&
           find_mismatch(*owner, input) && find_mismatch(input, *owner) &&
           read_index_fingerprint(task->output, &recorded) &&
           !fingerprint_find_mismatch(&recorded, &owner->fingerprint);
}

/* `convert build/app.unstripped -o dist/app.symdex` runs before the build replaces `dist/app`. */
static bool is_named_after_output(const struct task *task)
{
    const char *output_name = path_get_name(task->output);
    char *input = string_copy_prefix(task->input, plan_trim_slashes(task->input));
    bool matches = strncmp(path_get_name(input), output_name, strcspn(output_name, ".")) == 0;
    free(input);
    return matches;
}

/* Returns whether `sibling` owns the output, in which case the task has been adjusted. */
static bool protect_sibling(const struct batch_options *options, struct task *task,
                            const char *sibling)
{
    struct error ignored = {};
    struct program_identity owner;
    if (strcmp(sibling, task->input) == 0 || !read_program(sibling, task->arch, &ignored, &owner) ||
        !is_output_of(task, &owner))
        return false;
    if ((options->output || !use_full_name(options, task)) && !owner.has_dwarf)
        fail_task(task,
                  string_format("will not write %s: it is the index of %s, which has no DWARF "
                                "and is another program than %s; use %s or --force",
                                task->output, sibling, task->input,
                                options->output ? "another output" : "-o"));
    return true;
}

static void protect_siblings(const struct batch_options *options, struct task *task)
{
    static const char *const suffixes[] = {"", ".debug", ".dSYM"};
    if (options->force || options->store || options->gsym ||
        (options->output && is_named_after_output(task)) || access(task->output, F_OK) != 0)
        return;
    int stem_size = (int)strlen(task->output) - (int)strlen(INDEX_EXTENSION);
    if (stem_size <= 0 || strcmp(task->output + stem_size, INDEX_EXTENSION) != 0)
        return;
    bool owned = false;
    for (size_t i = 0; i < ARRAY_SIZE(suffixes) && !owned; i++) {
        char *sibling = string_format("%.*s%s", stem_size, task->output, suffixes[i]);
        owned = protect_sibling(options, task, sibling);
        free(sibling);
    }
}

/* ---- Inputs ---- */

/* A binary comes before its debug file: only it has the right file offsets. */
static int compare_outputs(const void *left, const void *right)
{
    const struct task *a = left, *b = right;
    int order = strcmp(a->output ? a->output : "", b->output ? b->output : "");
    if (order == 0)
        order = COMPARE(a->is_index, b->is_index);
    if (order == 0)
        order = COMPARE(a->is_gsym, b->is_gsym);
    if (order == 0)
        order = COMPARE(a->debug_only, b->debug_only);
    return order ? order : strcmp(a->input, b->input);
}

static void merge_tasks(const struct batch_options *options, struct task *first, struct task *other)
{
    struct error error = {};
    struct program_identity first_program, other_program;
    if (!read_program(first->input, first->arch, &error, &first_program) ||
        !read_program(other->input, other->arch, &error, &other_program)) {
        fail_task(other, string_copy(error.message));
        return;
    }
    const char *mismatch = find_mismatch(first_program, other_program);
    const char *first_dwarf = first->has_dwarf ? first->input : first->debug_file;
    if (!mismatch && first_dwarf && other->has_dwarf &&
        content_differs_between_files(first_dwarf, other->input,
                                      *other->arch ? other->arch : nullptr, &options->convert))
        mismatch = "DWARF";
    if (!mismatch) {
        other->outcome = OUTCOME_DUPLICATE;
        other->message = STRING_JOIN("the same build as ", first->input);
        first->is_explicit |= other->is_explicit;
        if (!first->has_dwarf && (other->has_dwarf || (other->is_gsym && !first->debug_file))) {
            first->debug_file = other->input;
            first->weight = other->weight;
        }
    } else if (options->store) {
        fail_task(other,
                  string_format("%s has the build ID of another program, %s (the %s differs); "
                                "give each program its own build ID",
                                other->input, first->input, mismatch));
    } else if (!use_full_name(options, other)) {
        fail_task(other,
                  string_format("%s and %s are different programs with one output, %s; use -o",
                                other->input, first->input, other->output));
    }
}

void collisions_resolve(struct batch *batch)
{
    if (batch->tasks.count == 0)
        return;
    qsort(batch->tasks.items, batch->tasks.count, sizeof *batch->tasks.items, compare_outputs);
    struct task *first = nullptr;
    VECTOR_FOR_EACH (task, &batch->tasks) {
        if (!task->output || task->is_index)
            continue;
        if (first && strcmp(first->output, task->output) == 0)
            merge_tasks(batch->options, first, task);
        else
            first = task;
    }
    VECTOR_FOR_EACH (task, &batch->tasks)
        if (task->outcome == OUTCOME_PENDING && task->output)
            protect_siblings(batch->options, task);
}
