/* symdex_convert_file. Outside a scope it must not use memory.h, which would end the process. */
#include "convert/symdex_convert.h"

#include "convert/container/container.h"
#include "convert/convert.h"
#include "convert/support/conversion.h"
#include "format/support/sized_struct.h"

#include <signal.h>
#include <stdio.h>

/* ---- Options ---- */

static bool read_options(const symdex_convert_options *caller_options, struct error *error,
                         symdex_convert_options *options)
{
    const char *rejection_reason = sized_struct_read(caller_options, sizeof *options, options);
    if (rejection_reason)
        return error_set(error, ERROR_INVALID_ARGUMENT, "symdex_convert_options%s",
                         rejection_reason);
    if (options->flags & ~SYMDEX_CONVERT_ALLOW_INCOMPLETE)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "symdex_convert_options has unknown flags: %#x", options->flags);
    if ((unsigned)options->detail > SYMDEX_DETAIL_FUNCTIONS)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "symdex_convert_options.detail is %d, which is not a symdex_detail",
                         (int)options->detail);
    return options->prefix_maps || !options->prefix_map_count ||
           error_set(error, ERROR_INVALID_ARGUMENT,
                     "symdex_convert_options.prefix_maps is NULL, but prefix_map_count is %zu",
                     options->prefix_map_count);
}

/* The caller frees `*maps`, even after a failure. */
static bool parse_prefix_maps(const symdex_convert_options *options, struct error *error,
                              struct prefix_map **maps)
{
    size_t count = options->prefix_map_count;
    *maps = count ? calloc(count, sizeof **maps) : nullptr;
    if (count && !*maps)
        return error_set(error, ERROR_NO_MEMORY, "out of memory for %zu prefix maps", count);
    for (size_t i = 0; i < count; i++) {
        const char *text = options->prefix_maps[i];
        if (!text || !prefix_map_parse(text, &(*maps)[i]))
            return error_set(error, ERROR_INVALID_ARGUMENT,
                             "symdex_convert_options.prefix_maps[%zu] is %s, not OLD=NEW", i,
                             text ? text : "NULL");
    }
    return true;
}

static void forward_progress(void *context, double fraction)
{
    const symdex_convert_options *options = context;
    if (options->progress)
        options->progress(options->context, fraction);
}

static bool poll_cancellation(void *context)
{
    const symdex_convert_options *options = context;
    return options->is_cancelled && options->is_cancelled(options->context);
}

static struct convert_options translate_options(symdex_convert_options *options,
                                                const struct prefix_map *maps)
{
    return (struct convert_options){
        .jobs = options->thread_count,
        .max_memory = options->max_memory,
        .temporary_directory = options->temporary_directory,
        .debug_directories = options->debug_directories,
        .debug_file = options->debug_file,
        .dwp = options->dwp,
        .detail = options->detail,
        .prefix_maps = maps,
        .prefix_map_count = options->prefix_map_count,
        .allow_incomplete = options->flags & SYMDEX_CONVERT_ALLOW_INCOMPLETE,
        .progress = forward_progress,
        .is_cancelled = poll_cancellation,
        .context = options,
    };
}

/* ---- The calling thread ---- */

/* The kernel sends these to the thread whose write failed. Workers inherit the caller's mask, and
 * their pending signals end with them. */
static const int WRITE_SIGNALS[] = {SIGXFSZ, SIGPIPE};

struct thread_state {
    sigset_t signal_mask, pending_signals;
    int cancel_state;
};

static void protect_thread(struct thread_state *saved)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved->cancel_state);
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_SIZE(WRITE_SIGNALS); i++)
        sigaddset(&signals, WRITE_SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, &signals, &saved->signal_mask);
    sigpending(&saved->pending_signals);
}

/* A call that succeeded has had no failed write, so any pending signal is the host's. */
static void restore_thread(const struct thread_state *saved, bool has_failed)
{
    for (size_t i = 0; has_failed && i < ARRAY_SIZE(WRITE_SIGNALS); i++) {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, WRITE_SIGNALS[i]);
        if (!sigismember(&saved->pending_signals, WRITE_SIGNALS[i]))
            sigtimedwait(&signals, nullptr, &(struct timespec){});
    }
    pthread_sigmask(SIG_SETMASK, &saved->signal_mask, nullptr);
    pthread_setcancelstate(saved->cancel_state, nullptr);
}

/* ---- Converting ---- */

static bool check_not_cancelled(const struct convert_options *options, const char *input_path,
                                struct error *error)
{
    return !options->is_cancelled(options->context) || error_set_cancelled(error, input_path);
}

/* Only the command line gives "-" a meaning. */
static const char *escape_dash(const char *path)
{
    return strcmp(path, "-") == 0 ? "./-" : path;
}

struct input_request {
    const char *path, *arch;
    struct object_file *binary;
};

static void open_requested_input(void *context)
{
    const struct input_request *request = context;
    container_open_object(request->path, request->arch, scope_get_current()->error,
                          request->binary);
}

/* Decompression needs a scope. The object_file's own memory is malloc's, and outlives it. */
static bool open_input(struct input_request *request, const struct convert_options *options,
                       struct error *error)
{
    struct scope scope = {.error = error,
                          .subject = request->path,
                          .memory_limit = options->max_memory ? options->max_memory
                                                              : convert_get_default_max_memory(),
                          .temporary_directory = options->temporary_directory};
    scope_run(&scope, open_requested_input, request);
    memory_free_all(&scope);
    return !error_is_set(error);
}

static bool write_index(const char *input_path, const char *arch, const char *output_path,
                        const struct convert_options *options, struct error *error,
                        struct convert_report *report)
{
    struct object_file binary = {.fd = -1};
    struct atomic_file output = {.fd = -1};
    bool ok = check_not_cancelled(options, input_path, error) &&
              open_input(&(struct input_request){input_path, arch, &binary}, options, error) &&
              atomic_file_open(output_path, input_path, error, &output) &&
              convert_and_limit_access(&binary, options, output.fd, &output, error, report) &&
              check_not_cancelled(options, input_path, error) && atomic_file_commit(&output, error);
    atomic_file_close(&output);
    object_file_close(&binary);
    return ok;
}

static bool convert_file(const char *input_path, const char *output_path,
                         const symdex_convert_options *caller_options, struct error *error)
{
    if (!input_path || !output_path || !*output_path)
        return error_set(error, ERROR_INVALID_ARGUMENT, "%s",
                         input_path ? "output_path is NULL or empty" : "input_path is NULL");
    symdex_convert_options options;
    struct prefix_map *maps = nullptr;
    struct convert_report report = {};
    bool ok =
        read_options(caller_options, error, &options) && parse_prefix_maps(&options, error, &maps);
    struct convert_options convert_options = translate_options(&options, maps);
    ok = ok && write_index(escape_dash(input_path), options.arch, escape_dash(output_path),
                           &convert_options, error, &report);
    free(maps);
    if (ok && options.warn && error_is_set(&report.incomplete_reason))
        options.warn(options.context, report.incomplete_reason.message);
    if (ok)
        forward_progress(&options, 1);
    return ok;
}

static symdex_status export_error(const struct error *cause, symdex_error *error)
{
    static const symdex_status statuses[] = {
        [ERROR_SYSTEM] = SYMDEX_IO_ERROR,
        [ERROR_NO_MEMORY] = SYMDEX_NO_MEMORY,
        [ERROR_INVALID_ARGUMENT] = SYMDEX_BAD_ARGUMENT,
        [ERROR_WRONG_FORMAT] = SYMDEX_WRONG_FORMAT,
        [ERROR_UNSUPPORTED] = SYMDEX_UNSUPPORTED_INPUT,
        [ERROR_MALFORMED] = SYMDEX_MALFORMED_INPUT,
        [ERROR_LIMIT] = SYMDEX_LIMIT_EXCEEDED,
        [ERROR_NOT_FOUND] = SYMDEX_NOT_FOUND,
        [ERROR_MISMATCH] = SYMDEX_OTHER_BUILD,
        [ERROR_CANCELLED] = SYMDEX_CANCELLED,
    };
    static_assert(ARRAY_SIZE(statuses) == ERROR_CANCELLED + 1);
    symdex_status status = statuses[cause->code];
    if (error) {
        error->status = status;
        snprintf(error->message, sizeof error->message, "%.*s", (int)sizeof error->message - 1,
                 cause->message);
    }
    return status;
}

symdex_status symdex_convert_file(const char *input_path, const char *output_path,
                                  const symdex_convert_options *options, symdex_error *error)
{
    struct error cause = {};
    struct thread_state saved;
    protect_thread(&saved);
    bool ok = convert_file(input_path, output_path, options, &cause);
    restore_thread(&saved, !ok);
    return ok ? SYMDEX_OK : export_error(&cause, error);
}
