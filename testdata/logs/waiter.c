/* Prints where its functions and variables are, then waits for its input to end. */
#include <stdio.h>

void enter(int *place);
char *buffer_end(void);

int counter = 7;

int main(void)
{
    int local;
    void *library_function = (void *)enter;
    printf("%p %p %p %p %p\n", (void *)main, library_function, (void *)&counter,
           (void *)buffer_end(), (void *)&local);
    fflush(stdout);
    return getchar() != EOF;
}
