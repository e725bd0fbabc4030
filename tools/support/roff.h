/* The layout of a manual page, in the man macros. All text is escaped so that it prints literally
 * and can be pasted into a shell. */
#ifndef SYMDEX_TOOLS_SUPPORT_ROFF_H
#define SYMDEX_TOOLS_SUPPORT_ROFF_H

#include "format/support/string_view.h"
#include "tools/support/output.h"

/* Starts a page of section 1, and writes its NAME section. */
void roff_write_title(struct output *output, const char *name, const char *summary);

/* The SYNOPSIS section: `command`, `options` and one line of `operands`, for each such line. */
void roff_write_synopsis(struct output *output, const char *command, const char *options,
                         const char *operands);

/* Starts a section, with `title` in upper case. */
void roff_write_heading(struct output *output, const char *title);

/* An empty line separates paragraphs, and lines that start with a space are not filled. */
void roff_write_paragraphs(struct output *output, const char *text);

/* Lines that are indented and not filled. */
void roff_write_example(struct output *output, struct string_view lines);

/* An option or a command, with its description. */
void roff_write_entry(struct output *output, const char *label, const char *text);

#endif
