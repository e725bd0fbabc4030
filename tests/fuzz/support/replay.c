/* Runs a fuzzer's entry point on files, in builds without libFuzzer. */
#include "tests/fuzz/fuzz.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct stat status;
        int fd = open(argv[i], O_RDONLY | O_CLOEXEC);
        if (fd < 0 || fstat(fd, &status) != 0)
            err(1, "%s", argv[i]);
        /* Not a byte more than the file has, so that AddressSanitizer sees a read past its end. */
        size_t size = (size_t)status.st_size;
        uint8_t *data = malloc(size ? size : 1);
        if (!data || read(fd, data, size) != status.st_size)
            err(1, "%s", argv[i]);
        close(fd);
        fprintf(stderr, "Running: %s\n", argv[i]);
        LLVMFuzzerTestOneInput(data, size);
        fprintf(stderr, "Executed %s\n", argv[i]);
        free(data);
    }
    return 0;
}
