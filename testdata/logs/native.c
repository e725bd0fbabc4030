/* The native method of Crash.java. The JVM finds callers by their frame pointers. */
static volatile int call_count;

__attribute__((noinline)) static void store(volatile int *pointer)
{
    call_count = 1;
    *pointer = 1; /* the fault */
}

void Java_Crash_crash(void *environment, void *class, int *pointer)
{
    store(pointer); /* call of store */
    call_count = 2;
}
