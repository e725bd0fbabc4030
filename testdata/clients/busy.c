/* Spends its time, and keeps its memory, inside inlined functions. */
#include <stdlib.h>
#include <time.h>

static volatile unsigned long state;
static void *volatile kept;

__attribute__((always_inline)) static inline void stir(void)
{
    for (int i = 0; i < 5000000; i++) state = state * 31 + 7; /* stirs */
}

__attribute__((always_inline)) static inline void hoard(void)
{
    kept = malloc(8 << 20); /* allocates */
}

__attribute__((noinline)) void work(void)
{
    hoard(); /* calls hoard */
    while (clock() < CLOCKS_PER_SEC / 4)
        stir(); /* calls stir */
}

int main(void)
{
    work(); /* calls work */
    return 0;
}
