#include "tests/support/fixture.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Criterion gives each test a process, so this is the test's own. */
static char *scratch_directory;

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static void remove_scratch_directory(void)
{
    nftw(scratch_directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void enter_scratch_directory(void)
{
    if (scratch_directory)
        return;
    const char *parent = getenv("TMPDIR");
    cr_assert(asprintf(&scratch_directory, "%s/symdex-test.XXXXXX", parent ? parent : P_tmpdir) >
              0);
    cr_assert(mkdtemp(scratch_directory) && chdir(scratch_directory) == 0, "cannot make %s",
              scratch_directory);
    atexit(remove_scratch_directory);
    setenv("TESTDATA", TESTDATA, 1);
    setenv("XDG_CACHE_HOME", scratch_directory, 1);
    unsetenv("DEBUGINFOD_URLS");
    unsetenv("SYMDEX_PATH");
}

void fixture_run(const char *format, ...)
{
    enter_scratch_directory();
    char command[4096];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    cr_assert((size_t)length < sizeof command, "too long: %s", command);
    /* NOLINTNEXTLINE(bugprone-command-processor): the test wrote the command */
    cr_assert(system(command) == 0, "failed: %s", command);
}

void fixture_convert(const char *binary, const struct convert_options *options, const char *output)
{
    static const struct convert_options defaults;
    enter_scratch_directory();
    struct error error = {};
    struct object_file input;
    cr_assert(object_file_open(binary, nullptr, &error, &input), "%s", error.message);
    int fd = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    cr_assert(fd >= 0, "cannot create %s", output);
    struct convert_report report = {};
    bool converted = convert(&input, options ? options : &defaults, fd, output, &error, &report);
    close(fd);
    object_file_close(&input);
    cr_assert(converted, "%s", error.message);
}

symdex *fixture_open_index(const char *path, unsigned flags)
{
    symdex_options options = {.size = sizeof options, .flags = flags};
    symdex_error error;
    symdex *index;
    cr_assert(symdex_open(path, &options, &error, &index) == SYMDEX_OK, "%s", error.message);
    return index;
}

symdex *fixture_open(const char *compiler, const char *source)
{
    fixture_run("%s \"$TESTDATA/%s\" -o app", compiler, source);
    fixture_convert("app", nullptr, "app.symdex");
    return fixture_open_index("app.symdex", 0);
}

uint64_t fixture_find_symbol(const char *binary, const char *name)
{
    fixture_run("llvm-nm-22 '%s' | awk '$3 == \"%s\" { print $1 }' >address", binary, name);
    char line[32] = "";
    int fd = open("address", O_RDONLY | O_CLOEXEC);
    cr_assert(fd >= 0 && read(fd, line, sizeof line - 1) > 0, "%s has no %s", binary, name);
    close(fd);
    return strtoull(line, nullptr, 16);
}
