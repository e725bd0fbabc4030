/* Prints the addresses of `compute`, a vDSO function and a JIT's page, and waits for the end of its
 * input. With an argument, it first replaces its code with an anonymous copy. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int compute(int value)
{
    return value * 3;
}

static void *allocate_code(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void remap_code(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    unsigned long start = 0, limit = 0;
    while (limit <= (uintptr_t)compute && fgets(line, sizeof line, maps))
        sscanf(line, "%lx-%lx", &start, &limit);
    size_t size = limit - start;
    void *copy = memcpy(allocate_code(size), (void *)start, size);
    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)start);
}

int main(int count, char **arguments)
{
    if (count > 1)
        remap_code();
    void *vdso_function = NULL;
#ifndef STATIC
    void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW);
    vdso_function = vdso ? dlsym(vdso, "__vdso_clock_gettime") : NULL;
#endif
    printf("%p 0x%lx %p\n", (void *)compute, (unsigned long)vdso_function, allocate_code(4096));
    fflush(stdout);
    getchar();
    return 0;
}
