/* Calls busy.c's `work` through several frames. In a gperftools profile, pprof drops up to two
 * callers of the leaf if all samples share them. */
void work(void);

#define DEFINE_CALLER(name, callee)                                                                \
    __attribute__((noinline)) void name(void)                                                      \
    {                                                                                              \
        callee();                                                                                  \
    }

DEFINE_CALLER(call_fourth, work)
DEFINE_CALLER(call_third, call_fourth)
DEFINE_CALLER(call_second, call_third)
DEFINE_CALLER(call_first, call_second)

#undef main
int main(void)
{
    call_first(); /* calls the first */
    return 0;
}
