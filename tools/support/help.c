#include "tools/support/help.h"

enum { WIDTH = 80, LABEL_COLUMN = 2, TEXT_COLUMN = 29, GAP = 2 };

/* The output stands at column `indent`. */
static void write_wrapped_text(struct output *output, const char *text, size_t indent)
{
    size_t column = indent;
    while (*text) {
        size_t spaces = strspn(text, " ");
        size_t size = spaces + strcspn(text + spaces, " \n");
        if (size == 0 || (column > indent && column + size > WIDTH)) {
            output_write_char(output, '\n');
            output_write_spaces(output, indent);
            column = indent;
            text += size == 0 ? 1 : spaces;
            continue;
        }
        output_write_bytes(output, text, size);
        column += size;
        text += size;
    }
    output_write_char(output, '\n');
}

void help_write_paragraphs(struct output *output, const char *text)
{
    write_wrapped_text(output, text, 0);
}

void help_write_heading(struct output *output, const char *title)
{
    output_format(output, "\n%s:\n", title);
}

void help_write_entry(struct output *output, const char *label, const char *text)
{
    output_write_spaces(output, LABEL_COLUMN);
    output_write_string(output, label);
    size_t column = LABEL_COLUMN + strlen(label);
    if (column + GAP > TEXT_COLUMN) {
        output_write_char(output, '\n');
        column = 0;
    }
    output_write_spaces(output, TEXT_COLUMN - column);
    write_wrapped_text(output, text, TEXT_COLUMN);
}
