/* The layout of --help, in 80 columns. */
#ifndef SYMDEX_TOOLS_SUPPORT_HELP_H
#define SYMDEX_TOOLS_SUPPORT_HELP_H

#include "tools/support/output.h"

/* Wraps text at its spaces, and keeps its newlines. */
void help_write_paragraphs(struct output *output, const char *text);

/* An empty line, then `title` and a colon. */
void help_write_heading(struct output *output, const char *title);

/* An option or a command, with its wrapped description in a column beside it. */
void help_write_entry(struct output *output, const char *label, const char *text);

#endif
