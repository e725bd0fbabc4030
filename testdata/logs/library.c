/* An address that is off by one byte gives another line here: `store` fails at its first
 * instruction, and the code after each call belongs to the next line. */
volatile int steps;
char buffer[1 << 20]; /* runs on past the last page of the file */

__attribute__((noinline, no_sanitize("address", "thread"))) static void store(int *place)
{
    *(volatile int *)place = 1; /* the fault */
}

__attribute__((always_inline)) static inline void relay(int *place)
{
    store(place); /* call of store */
    steps++;
}

void enter(int *place)
{
    relay(place); /* call of relay */
    steps++;
}

char *buffer_end(void)
{
    return &buffer[sizeof buffer - 1];
}
