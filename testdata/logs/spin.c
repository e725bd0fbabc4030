/* Spends its time in one line, for a profiler to sample. */
static volatile long iteration_count;

__attribute__((noinline)) static void spin(void)
{
    while (++iteration_count < 50000000) continue; /* the loop */
}

int main(void)
{
    spin(); /* call of spin */
    iteration_count = 0;
    return 0;
}
