/* Crashes in library.c. With an argument, first installs a handler that prints a trace by
 * backtrace_symbols ("strings") or backtrace_symbols_fd (anything else), and saves its map. */
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void enter(int *place);

static int as_strings;
static int *volatile nowhere;
static volatile int turns;

static void save_map(void)
{
    char text[4096];
    int from = open("/proc/self/maps", O_RDONLY);
    int to = open("maps", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (ssize_t size; (size = read(from, text, sizeof text)) > 0 && write(to, text, size) > 0;)
        continue;
}

static void on_signal(int number)
{
    void *stack[32];
    int depth = backtrace(stack, 32); /* call of backtrace */
    if (as_strings) {
        char **lines = backtrace_symbols(stack, depth);
        for (int i = 0; i < depth; i++)
            fprintf(stderr, "%s\n", lines[i]);
    } else {
        backtrace_symbols_fd(stack, depth, STDERR_FILENO);
    }
    save_map();
    _exit(number);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        as_strings = strcmp(argv[1], "strings") == 0;
        signal(SIGSEGV, on_signal);
    }
    enter(nowhere); /* call of enter */
    return turns;
}
