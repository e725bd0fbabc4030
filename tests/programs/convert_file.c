/*
 * Usage: convert_file [OPTION]... INPUT OUTPUT [INPUT OUTPUT]...
 *
 * Calls symdex_convert_file for all pairs at once, each on a thread with the documented stack size.
 * Prints each call's status, count of cancellation polls and message. Fails if a call breaks the
 * rules for callbacks or signals.
 */
#include "convert/symdex_convert.h"
#include "format/support/memory.h"

#include <err.h>
#include <getopt.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { STACK_SIZE = 512 << 10, PREFIX_MAPS_MAX = 4 };

struct library_call {
    const char *input_path, *output_path;
    symdex_convert_options options;
    long cancelling_poll; /* counted from 1; 0 is none */

    pthread_t thread;
    atomic_flag is_in_callback;
    long poll_count;
    double fraction;
    symdex_status status;
    symdex_error error;
};

static void check_progress(void *context, double fraction)
{
    struct library_call *call = context;
    if (atomic_flag_test_and_set(&call->is_in_callback))
        errx(1, "two callbacks ran at once");
    if (fraction < call->fraction || fraction > 1 || call->fraction == 1)
        errx(1, "progress went from %g to %g", call->fraction, fraction);
    call->fraction = fraction;
    atomic_flag_clear(&call->is_in_callback);
}

static int poll_cancellation(void *context)
{
    struct library_call *call = context;
    return ++call->poll_count == call->cancelling_poll;
}

static void print_warning(void *, const char *message)
{
    printf("warning: %s\n", message);
}

static void check_default_signal(int number)
{
    sigset_t mask;
    struct sigaction action;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    sigaction(number, nullptr, &action);
    if (sigismember(&mask, number) || action.sa_handler != SIG_DFL)
        errx(1, "the mask or the disposition of signal %d changed", number);
}

static void *run_call(void *context)
{
    struct library_call *call = context;
    call->options.context = call;
    call->status =
        symdex_convert_file(call->input_path, call->output_path, &call->options, &call->error);
    if ((call->status == SYMDEX_OK) != (call->fraction == 1))
        errx(1, "progress ended at %g with status %d", call->fraction, call->status);
    check_default_signal(SIGXFSZ);
    check_default_signal(SIGPIPE);
    return nullptr;
}

static void apply_option(int key, struct library_call *call)
{
    static const char *prefix_maps[PREFIX_MAPS_MAX];
    symdex_convert_options *options = &call->options;
    unsigned long number = strtoul(optarg, nullptr, 0);
    switch (key) {
    case 's':
        options->size = number;
        break;
    case 'f':
        options->flags = (unsigned)number;
        break;
    case 'd':
        options->detail = (symdex_detail)number;
        break;
    case 'j':
        options->thread_count = (unsigned)number;
        break;
    case 'm':
        options->max_memory = number;
        break;
    case 't':
        options->temporary_directory = optarg;
        break;
    case 'a':
        options->arch = optarg;
        break;
    case 'D':
        options->debug_directories = optarg;
        break;
    case 'F':
        options->debug_file = optarg;
        break;
    case 'w':
        options->dwp = optarg;
        break;
    case 'c':
        call->cancelling_poll = (long)number;
        break;
    default:
        if (options->prefix_map_count == PREFIX_MAPS_MAX)
            errx(2, "more than %d prefix maps", PREFIX_MAPS_MAX);
        options->prefix_maps = prefix_maps;
        prefix_maps[options->prefix_map_count++] = optarg;
    }
}

static void parse_options(int argc, char **argv, struct library_call *call)
{
    static const struct option table[] = {
        {"size", required_argument, nullptr, 's'},
        {"flags", required_argument, nullptr, 'f'},
        {"detail", required_argument, nullptr, 'd'},
        {"threads", required_argument, nullptr, 'j'},
        {"max-memory", required_argument, nullptr, 'm'},
        {"temporary-directory", required_argument, nullptr, 't'},
        {"arch", required_argument, nullptr, 'a'},
        {"debug-directories", required_argument, nullptr, 'D'},
        {"debug-file", required_argument, nullptr, 'F'},
        {"dwp", required_argument, nullptr, 'w'},
        {"cancel-at", required_argument, nullptr, 'c'},
        {"prefix-map", required_argument, nullptr, 'p'},
        {},
    };
    for (int key; (key = getopt_long(argc, argv, "", table, nullptr)) != -1;) {
        if (key == '?')
            exit(2);
        apply_option(key, call);
    }
}

int main(int argc, char **argv)
{
    struct library_call defaults = {.options = {.size = sizeof defaults.options,
                                                .progress = check_progress,
                                                .is_cancelled = poll_cancellation,
                                                .warn = print_warning}};
    parse_options(argc, argv, &defaults);
    signal(SIGXFSZ, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);

    size_t count = (size_t)(argc - optind) / 2;
    struct library_call *calls = ALLOCATE(struct library_call, count);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    // NOLINTNEXTLINE(misc-redundant-expression): the operands differ in a sanitizer build
    if (!__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer))
        pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (size_t i = 0; i < count; i++) {
        memcpy(&calls[i], &defaults, sizeof defaults);
        calls[i].input_path = argv[optind++];
        calls[i].output_path = argv[optind++];
        if (pthread_create(&calls[i].thread, &attributes, run_call, &calls[i]) != 0)
            errx(1, "cannot start thread %zu", i);
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(calls[i].thread, nullptr);
        printf("%s; %ld polls; %s\n", symdex_status_text(calls[i].status), calls[i].poll_count,
               calls[i].error.message);
    }
    pthread_attr_destroy(&attributes);
    free(calls);
    return 0;
}
