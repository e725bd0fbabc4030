#include "tools/support/arguments.h"

#include "format/support/text.h"
#include "tools/support/report.h"

#include <errno.h>
#include <stdio.h>

enum { RESPONSE_FILE_LIMIT = 2000 };

static const char white_space[] = " \t\n\v\f\r";

/* Returns the argument that starts at `*text`, from memory_allocate, and moves `*text` past it. */
static char *read_argument(const char **text)
{
    VECTOR(char) argument = {};
    const char *next = *text;
    for (char quote = '\0'; *next && (quote || !strchr(white_space, *next)); next++) {
        if (*next == '\\') {
            if (next[1])
                VECTOR_PUSH(&argument, *++next);
        } else if (*next == quote) {
            quote = '\0';
        } else if (!quote && (*next == '"' || *next == '\'')) {
            quote = *next;
        } else {
            VECTOR_PUSH(&argument, *next);
        }
    }
    VECTOR_PUSH(&argument, '\0');
    *text = next;
    return argument.items;
}

void arguments_split(const char *text, argument_list *list)
{
    while (*text) {
        if (strchr(white_space, *text))
            text++;
        else
            VECTOR_PUSH(list, read_argument(&text));
    }
}

void arguments_free(argument_list *list)
{
    VECTOR_FOR_EACH (argument, list)
        free(*argument);
    VECTOR_FREE(list);
}

/* False if `path` cannot be opened. */
static bool read_response_file(const char *path, argument_list *list)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *text = nullptr;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) > 0)
        arguments_split(text, list);
    else if (!feof(file))
        exit(report_error("cannot read the response file %s: %s", path, strerror(errno)));
    free(text);
    fclose(file);
    return true;
}

static void expand_argument(const char *argument, argument_list *list, unsigned *file_count)
{
    argument_list contents = {};
    if (argument[0] != '@' || !read_response_file(argument + 1, &contents)) {
        VECTOR_PUSH(list, string_copy(argument));
        return;
    }
    if (++*file_count > RESPONSE_FILE_LIMIT)
        exit(report_error("more than %d response files at %s; does it include itself?",
                          RESPONSE_FILE_LIMIT, argument));
    VECTOR_FOR_EACH (item, &contents)
        expand_argument(*item, list, file_count);
    arguments_free(&contents);
}

void arguments_expand(int *argc, char ***argv)
{
    static argument_list expanded;
    unsigned file_count = 0;
    VECTOR_PUSH(&expanded, string_copy((*argv)[0]));
    for (int i = 1; i < *argc; i++)
        expand_argument((*argv)[i], &expanded, &file_count);
    *argc = (int)expanded.count;
    VECTOR_PUSH(&expanded, nullptr);
    *argv = expanded.items;
}
