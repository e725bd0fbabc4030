/*
 * Usage: converse COMMAND... <REQUESTS
 *
 * Queries a symbolizer as pprof does: one request, then its response of one line, over open pipes.
 * Prints the mean seconds of a round trip, and the number of responses. The first round trip is
 * left out, since it includes the start of the process.
 */
#include "tools/bench/clock.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start_symbolizer(char **command, FILE **requests, FILE **responses)
{
    int request_pipe[2], response_pipe[2];
    if (pipe2(request_pipe, O_CLOEXEC) != 0 || pipe2(response_pipe, O_CLOEXEC) != 0)
        err(1, "pipe");
    pid_t child = fork();
    if (child == 0 && dup2(request_pipe[0], STDIN_FILENO) >= 0 &&
        dup2(response_pipe[1], STDOUT_FILENO) >= 0)
        execvp(command[0], command);
    if (child <= 0)
        err(1, "%s", command[0]);
    close(request_pipe[0]);
    close(response_pipe[1]);
    *requests = fdopen(request_pipe[1], "w");
    *responses = fdopen(response_pipe[0], "r");
    if (!*requests || !*responses)
        err(1, "pipe");
    return child;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: converse COMMAND... <REQUESTS");
    FILE *requests, *responses;
    pid_t child = start_symbolizer(argv + 1, &requests, &responses);
    char *line = nullptr;
    size_t capacity = 0, count = 0;
    double first_response_time = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        if (fputs(line, requests) < 0 || fflush(requests) != 0 ||
            getline(&line, &capacity, responses) <= 0)
            errx(1, "%s did not respond", argv[1]);
        if (count++ == 0)
            first_response_time = get_monotonic_seconds();
    }
    double seconds = get_monotonic_seconds() - first_response_time;
    free(line);
    fclose(requests);
    fclose(responses);
    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        errx(1, "%s failed", argv[1]);
    if (count < 2)
        errx(2, "give at least two requests");
    printf("%.9f %zu\n", seconds / (double)(count - 1), count);
    return 0;
}
