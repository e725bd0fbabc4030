/* With library.c, a stand-in for a kernel. Built once for each COPY: the copies' static functions
 * share their names, and `probe` differs in size while `twin` does not. */
extern volatile int steps;

#if COPY == 1
__attribute__((section(".text.unlikely"))) void _stext(void)
{
}

__attribute__((used)) static void probe(void)
{
    steps = 1; /* short probe */
}

__attribute__((used)) static void twin(void)
{
    steps = 2; /* first twin */
}
#else
__attribute__((used)) static void probe(void)
{
    steps = 3, steps = 4, steps = 5, steps = 6; /* long probe */
}

__attribute__((used)) static void twin(void)
{
    steps = 7; /* second twin */
}
#endif
