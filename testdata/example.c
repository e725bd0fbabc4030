/* Counts the words of its arguments. At -O2 the helpers are inlined, three deep. */
#include <stdio.h>

static int is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static const char *skip(const char *text, int spaces)
{
    while (*text && is_space(*text) == spaces)
        text++;
    return text;
}

static int count_words(const char *text)
{
    int words = 0;
    while (*(text = skip(text, 1))) {
        text = skip(text, 0);
        words++;
    }
    return words;
}

int main(int argc, char **argv)
{
    int words = 0;
    for (int i = 1; i < argc; i++)
        words += count_words(argv[i]);
    printf("%d\n", words);
    return 0;
}
