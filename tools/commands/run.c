#include "format/support/hints.h"
#include "format/support/text.h"
#include "tools/commands/commands.h"
#include "tools/support/options.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { OPTION_LINKS = OPTION_OWN };
enum { STATUS_CANNOT_RUN = 126, STATUS_NO_SUCH_COMMAND = 127 }; /* as a shell's */

static const struct command_option options[] = {
    {OPTION_LINKS, "links", nullptr, "print the directory of the links, and run nothing"},
    {},
};

static const struct command_usage usage = {
    .name = "run",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .description =
        "Runs a command so that it finds symdex wherever it looks for llvm-symbolizer, "
        "llvm-addr2line or addr2line. It puts a directory of links with those names first "
        "in PATH, PPROF_TOOLS and JEPROF_TOOLS, and sets the variables of the "
        "sanitizers and of LLVM, such as "
        "ASAN_SYMBOLIZER_PATH. The exit status is the command's.",
    .options = options,
    .examples = "symdex run -- pprof -top app cpu.prof\n"
                "symdex run -- perf report --sort srcline\n"
                "symdex run -- ./tests-with-asan",
    .ordered = true,
};

static const char *const symbolizer_variables[] = {
    "ASAN_SYMBOLIZER_PATH",    "HWASAN_SYMBOLIZER_PATH", "LSAN_SYMBOLIZER_PATH",
    "MSAN_SYMBOLIZER_PATH",    "TSAN_SYMBOLIZER_PATH",   "UBSAN_SYMBOLIZER_PATH",
    "MEMPROF_SYMBOLIZER_PATH", "NSAN_SYMBOLIZER_PATH",   "RTSAN_SYMBOLIZER_PATH",
    "TYSAN_SYMBOLIZER_PATH",   "LLVM_SYMBOLIZER_PATH",
};

/* Beside the executable in a build tree, or where they were installed with it. */
static bool find_links(char links[PATH_MAX])
{
    static const char *const candidates[] = {"compat", SYMDEX_INSTALLED_LINKS};
    char directory[PATH_MAX];
    if (!realpath("/proc/self/exe", directory)) {
        report_error("cannot find the executable through /proc/self/exe: %s", strerror(errno));
        return false;
    }
    *strrchr(directory, '/') = '\0';
    for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
        char *candidate = STRING_JOIN(directory, "/", candidates[i]);
        char *link = STRING_JOIN(candidate, "/llvm-symbolizer");
        bool found = access(link, X_OK) == 0 && realpath(candidate, links);
        free(link);
        free(candidate);
        if (found)
            return true;
    }
    report_error("the links are in neither %s/%s nor %s/%s; install symdex with `cmake --install`",
                 directory, candidates[0], directory, candidates[1]);
    return false;
}

/* Takes ownership of `value`. */
static bool set_variable(const char *name, char *value)
{
    bool done = setenv(name, value, 1) == 0;
    free(value);
    return done;
}

/* jeprof and gperftools' pprof prefer the tools beside them to PATH, unless they are given a list
 * of prefixes. Then nm and objdump have to be in the list too, so a new one goes on with PATH. Go's
 * pprof takes the same list as directories. */
static bool prepend_tool_prefix(const char *variable, const char *links, const char *path)
{
    const char *previous = getenv(variable);
    if (previous && *previous)
        return set_variable(variable, STRING_JOIN(links, "/,", previous));
    struct output list;
    output_init(&list, OUTPUT_MEMORY);
    char *directories = string_copy(path);
    for (char *rest = directories, *directory; (directory = strsep(&rest, ":"));) {
        if (directory[0] == '/' && !strchr(directory, ','))
            output_format(&list, "%s/,", directory);
    }
    free(directories);
    return set_variable(variable, output_terminate(&list));
}

static bool set_client_environment(const char *links)
{
    const char *previous = getenv("PATH");
    char *path = STRING_JOIN(links, ":", previous ? previous : "/bin:/usr/bin");
    bool done = strchr(links, ',') || (prepend_tool_prefix("PPROF_TOOLS", links, path) &&
                                       prepend_tool_prefix("JEPROF_TOOLS", links, path));
    done &= set_variable("PATH", path);
    for (size_t i = 0; i < ARRAY_SIZE(symbolizer_variables); i++)
        done &= set_variable(symbolizer_variables[i], STRING_JOIN(links, "/llvm-symbolizer"));
    return done;
}

static int run_client_command(int argc, char **argv)
{
    bool only_print = false;
    while (option_read_next(&usage, argc, argv) != -1)
        only_print = true;
    if (only_print != (optind == argc))
        usage_report_error(&usage,
                           only_print ? "--links takes no command" : "name a command to run");
    char links[PATH_MAX];
    if (!find_links(links))
        return STATUS_FAILED;
    if (only_print) {
        puts(links);
        return STATUS_DONE;
    }
    if (strchr(links, ':'))
        return report_error("%s cannot be in PATH, because it holds a colon", links);
    if (!set_client_environment(links))
        return report_error("cannot set the environment: %s", strerror(errno));
    const char *program = argv[optind];
    /* Started by a path, perf puts its own directory, with the system's addr2line, before ours. */
    if (strcmp(path_get_name(program), "perf") == 0)
        argv[optind] += path_get_name(program) - program;
    execvp(program, argv + optind);
    report_error("cannot run %s: %s", program, strerror(errno));
    return errno == ENOENT ? STATUS_NO_SUCH_COMMAND : STATUS_CANNOT_RUN;
}

const struct command run_command = {
    .summary = "run a command with symdex as its symbolizer",
    .usage = &usage,
    .run = run_client_command,
};
