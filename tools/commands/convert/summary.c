#include "tools/commands/convert/batch.h"

#include "format/object/identity.h"
#include "tools/support/json_writer.h"
#include "tools/support/report.h"

static const struct {
    const char *key, *label;
} outcome_names[OUTCOME_COUNT] = {
    [OUTCOME_CONVERTED] = {"converted", "converted"},
    [OUTCOME_UP_TO_DATE] = {"up_to_date", "up to date"},
    [OUTCOME_KEPT] = {"kept", "kept"},
    [OUTCOME_DUPLICATE] = {"duplicate", "duplicate"},
    [OUTCOME_SKIPPED] = {"skipped", "skipped"},
    [OUTCOME_FAILED] = {"failed", "failed"},
};

struct totals {
    size_t counts[OUTCOME_COUNT];
    uint64_t size; /* of what was written */
    double seconds;
};

static void print_size_and_time(struct output *out, uint64_t size, double seconds)
{
    double value = (double)size / 1000;
    const char *unit = "kMGT";
    for (; value >= 999.95 && unit[1]; unit++)
        value /= 1000;
    if (size < 1000)
        output_format(out, "%u bytes", (unsigned)size);
    else
        output_format(out, "%.1f %cB", value, *unit);
    output_format(out, " in %.*f s\n", seconds < 0.1 ? 3 : 2, seconds);
}

static void print_task(struct output *out, const struct task *task)
{
    if (task->outcome == OUTCOME_CONVERTED) {
        output_write_text(out, task->output);
        output_write_string(out, task->missing ? " (incomplete): " : ": ");
        print_size_and_time(out, task->size, task->seconds);
    } else if (task->outcome == OUTCOME_KEPT) {
        output_write_text(out, task->output);
        output_write_string(
            out, ": kept, as it has more information than the new index; --force replaces it\n");
    } else if (task->outcome == OUTCOME_SKIPPED) {
        output_write_text(out, task->input);
        output_format(out, "%s%s: skipped, %s\n", *task->arch ? ":" : "", task->arch,
                      task->skip_reason ? task->skip_reason : "no DWARF");
    }
}

void summary_add(struct batch *batch, const struct task *task)
{
    if (task->outcome == OUTCOME_FAILED)
        report_error("%s", task->message);
    else if (task->message && (task->outcome == OUTCOME_CONVERTED || task->outcome == OUTCOME_KEPT))
        report_warning("%s", task->message);
    if (!batch->options->quiet && !batch->options->json) {
        print_task(&batch->out, task);
        output_flush(&batch->out);
    }
}

static void print_totals(struct output *out, const struct totals *totals)
{
    for (int outcome = OUTCOME_CONVERTED; outcome < OUTCOME_COUNT; outcome++) {
        bool rare = outcome == OUTCOME_KEPT || outcome == OUTCOME_DUPLICATE;
        if (totals->counts[outcome] || !rare)
            output_format(out, "%zu %s%s", totals->counts[outcome], outcome_names[outcome].label,
                          outcome == OUTCOME_FAILED ? ": " : ", ");
    }
    print_size_and_time(out, totals->size, totals->seconds);
}

static void write_string_or_null(struct json_writer *json, const char *key, const char *text)
{
    if (text && *text)
        json_write_string(json, key, text);
    else
        json_write_null(json, key);
}

static void write_json_task(struct json_writer *json, const struct task *task)
{
    char hex[ID_TEXT_SIZE];
    bool has_output = task->outcome != OUTCOME_FAILED && task->outcome != OUTCOME_SKIPPED;
    json_begin_object(json, nullptr);
    write_string_or_null(json, "input", task->input);
    write_string_or_null(json, "arch", task->arch);
    write_string_or_null(json, "build_id", identity_format_hex(&task->id, hex));
    write_string_or_null(json, "status", outcome_names[task->outcome].key);
    write_string_or_null(json, "output", has_output ? task->output : nullptr);
    write_string_or_null(json, "message", task->message);
    json_write_bool(json, "incomplete", task->missing);
    json_write_number(json, "size", task->size);
    json_write_double(json, "seconds", task->seconds);
    json_end_object(json);
}

static void write_json_summary(struct batch *batch, const struct totals *totals)
{
    struct json_writer json = {.output = &batch->out};
    json_begin_object(&json, nullptr);
    for (int outcome = OUTCOME_CONVERTED; outcome < OUTCOME_COUNT; outcome++)
        json_write_number(&json, outcome_names[outcome].key, totals->counts[outcome]);
    json_write_number(&json, "ignored", batch->ignored);
    json_write_number(&json, "size", totals->size);
    json_write_double(&json, "seconds", totals->seconds);
    json_begin_array(&json, "files");
    VECTOR_FOR_EACH (task, &batch->tasks)
        write_json_task(&json, task);
    json_end_array(&json);
    json_end_object(&json);
}

static void suggest_build_id(const struct batch *batch)
{
    const struct task *first = nullptr;
    size_t count = 0;
    VECTOR_FOR_EACH (task, &batch->tasks)
        if (task->lacks_build_id && task->outcome == OUTCOME_CONVERTED && count++ == 0)
            first = task;
    if (count == 1)
        report_note("%s has no build ID; link it with -Wl,--build-id", first->input);
    else if (count > 1)
        report_note("%zu inputs, such as %s, have no build ID; link them with -Wl,--build-id",
                    count, first->input);
}

bool summary_finish(struct batch *batch, double seconds)
{
    struct totals totals = {.seconds = seconds};
    VECTOR_FOR_EACH (task, &batch->tasks) {
        totals.counts[task->outcome]++;
        totals.size += task->outcome == OUTCOME_CONVERTED ? task->size : 0;
    }
    if (!batch->options->quiet)
        suggest_build_id(batch);
    if (batch->options->json)
        write_json_summary(batch, &totals);
    else if (!batch->options->quiet && (batch->has_tree || batch->tasks.count > 1))
        print_totals(&batch->out, &totals);
    return totals.counts[OUTCOME_FAILED] == 0;
}
