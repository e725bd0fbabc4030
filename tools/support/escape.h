/* Names and paths are a binary's own bytes. These functions keep them text wherever they go. */
#ifndef SYMDEX_TOOLS_SUPPORT_ESCAPE_H
#define SYMDEX_TOOLS_SUPPORT_ESCAPE_H

#include "tools/support/output.h"

/* For terminals and line protocols: each byte of a control character (a newline or a tab too), of
 * a character that reorders a line, or of invalid UTF-8 becomes \xNN. */
void output_write_text_bytes(struct output *output, const char *text, size_t size);

static inline void output_write_text(struct output *output, const char *text)
{
    output_write_text_bytes(output, text, strlen(text));
}

/* The inside of a JSON string. Each byte of invalid UTF-8 becomes U+FFFD. */
void output_write_json_bytes(struct output *output, const char *text, size_t size);

/* A JSON string with its quotes. */
static inline void output_write_json_string(struct output *output, const char *text)
{
    output_write_char(output, '"');
    output_write_json_bytes(output, text, strlen(text));
    output_write_char(output, '"');
}

#endif
