#include "tools/support/subprocess.h"

#include "format/support/memory.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_OUT_OF_MEMORY = 71 }; /* EX_OSERR */

static bool is_subprocess;

/* A child reports the failure through its exit status. */
void memory_exit(size_t size)
{
    if (is_subprocess)
        _exit(EXIT_OUT_OF_MEMORY);
    fprintf(stderr, "symdex: out of memory allocating %zu bytes\n", size);
    exit(1);
}

pid_t subprocess_start(void)
{
    /* An inherited SIG_IGN for SIGCHLD would discard the child's exit status. */
    signal(SIGCHLD, SIG_DFL);
    fflush(stdout);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        is_subprocess = true;
        if (getppid() != parent)
            _exit(1);
    }
    return child;
}

void subprocess_detach(const int *kept_fds, size_t count)
{
    prctl(PR_SET_PDEATHSIG, 0);
    setsid();
    int last = -1;
    for (size_t i = 0; i < count; i++)
        last = MAX(last, kept_fds[i]);
    for (int fd = 0; fd < last; fd++) {
        bool is_kept = false;
        for (size_t i = 0; i < count; i++)
            is_kept |= kept_fds[i] == fd;
        if (!is_kept)
            close(fd);
    }
    closefrom(last + 1);
    /* A stray message must not go to a file that takes the number of standard error. */
    for (int fd = 0; fd >= 0 && fd < STDERR_FILENO;)
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
}

void subprocess_describe_failure(int status, const char *input, struct error *error)
{
    if (WIFSIGNALED(status))
        error_set(error, ERROR_SYSTEM,
                  "cannot convert %s: the converter was ended by signal %d (%s)", input,
                  WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY)
        error_set(error, ERROR_NO_MEMORY, "cannot convert %s: the converter ran out of memory",
                  input);
    else
        error_set(error, ERROR_SYSTEM,
                  "cannot convert %s: the converter exited early with status %d", input,
                  WEXITSTATUS(status));
}

void *shared_memory_create(size_t size)
{
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        memory_fail(size);
    return memory;
}

void shared_memory_destroy(void *memory, size_t size)
{
    munmap(memory, size);
}
