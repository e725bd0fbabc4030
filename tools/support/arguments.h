/* Command-line arguments that come from response files and environment variables. */
#ifndef SYMDEX_TOOLS_SUPPORT_ARGUMENTS_H
#define SYMDEX_TOOLS_SUPPORT_ARGUMENTS_H

#include "format/support/vector.h"

/* Owns its strings. An item may be nullptr, to terminate an argv. */
typedef VECTOR(char *) argument_list;

/* Appends the arguments in `text`. White space separates them, single or double quotes group them,
 * and a backslash escapes the next character, inside quotes too, as in binutils and LLVM. */
void arguments_split(const char *text, argument_list *list);

void arguments_free(argument_list *list);

/* Replaces each @FILE by the arguments in FILE, recursively. One that cannot be opened stays as it
 * is. The result lasts until the process ends. Reports a read error or a cycle, and exits. */
void arguments_expand(int *argc, char ***argv);

#endif
