/* Chooses a command by the program's name or by the first argument. */
#include "format/support/hints.h"
#include "tools/commands/commands.h"
#include "tools/commands/documentation.h"
#include "tools/support/report.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static int dispatch_command(int argc, char **argv)
{
    const struct command *command = argc > 0 ? command_find_dialect(argv[0]) : nullptr;
    if (command)
        return command->run(argc, argv);
    if (argc < 2) {
        documentation_print_help(STDERR_FILENO);
        return STATUS_USAGE;
    }
    const char *argument = argv[1];
    if (strcmp(argument, "--version") == 0) {
        puts("symdex " SYMDEX_VERSION);
        return STATUS_DONE;
    }
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0 ||
        strcmp(argument, "help") == 0) {
        if (argc == 2)
            return documentation_print_help(STDOUT_FILENO) ? STATUS_DONE : STATUS_FAILED;
        static char help_option[] = "--help";
        argument = argv[1] = argv[2];
        argv[2] = help_option;
    }
    if (strcmp(argument, "--describe") == 0 && argc > 2)
        return documentation_describe(argv[2], argv[3]);
    command = command_find(argument);
    if (!command) {
        report_error("unknown command '%s'; see `symdex --help`", argument);
        return STATUS_USAGE;
    }
    return command->run(argc - 1, argv + 1);
}

/* A file opened on the descriptor of a closed standard stream would receive that stream's output.
 * Fills each such descriptor with /dev/null, opened so that using the stream still fails. */
static void reserve_closed_streams(void)
{
    struct pollfd streams[] = {{.fd = STDIN_FILENO}, {.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
    poll(streams, ARRAY_SIZE(streams), 0);
    for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
        if (streams[i].revents & POLLNVAL)
            (void)open("/dev/null", (i == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    }
}

/* Each thread's arena reserves 64 MiB of address space, which `ulimit -v` counts. */
static void limit_malloc_arenas(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}

static void discard_signal(int)
{
}

/* A write past RLIMIT_FSIZE must fail with a message, as on a full disk. Unlike SIG_IGN, a handler
 * is not inherited by the program that `symdex run` executes. */
static void handle_file_size_signal(void)
{
    if (signal(SIGXFSZ, discard_signal) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
    reserve_closed_streams();
    handle_file_size_signal();
    limit_malloc_arenas();
    int status = dispatch_command(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return report_error("cannot write the output: %s", strerror(errno));
    return status;
}
