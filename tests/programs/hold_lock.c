/* hold_lock FILE: takes a write lock on the whole file, prints "locked", and changes every
 * heartbeat of the cache's lock file until it is killed. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: hold_lock FILE");
    int fd = open(argv[1], O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || fcntl(fd, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}) != 0)
        err(1, "cannot lock %s", argv[1]);
    dprintf(STDOUT_FILENO, "locked\n");
    char heartbeats[4096 - 8];
    for (int count = 1;; count++) {
        memset(heartbeats, count, sizeof heartbeats);
        if (pwrite(fd, heartbeats, sizeof heartbeats, 8) < 0)
            err(1, "cannot write %s", argv[1]);
        usleep(50'000);
    }
}
