#include "tools/support/roff.h"

#include "format/support/text.h"

static void write_escaped(struct output *output, struct string_view text)
{
    /* The zero-width \& keeps a leading full stop from starting a request. */
    static const char *const escapes[UINT8_MAX + 1] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['^'] = "\\(ha", ['~'] = "\\(ti", ['\n'] = "\n\\&",
    };
    output_write_string(output, "\\&");
    for (size_t i = 0; i < text.size; i++) {
        const char *escape = escapes[(uint8_t)text.text[i]];
        if (escape)
            output_write_string(output, escape);
        else
            output_write_char(output, text.text[i]);
    }
}

static void write_between(struct output *output, const char *prefix, const char *text,
                          const char *suffix)
{
    output_write_string(output, prefix);
    write_escaped(output, string_view_create(text));
    output_write_string(output, suffix);
}

static void write_upper_case(struct output *output, const char *text)
{
    for (; *text; text++)
        output_write_char(output, ascii_to_upper(*text));
}

/* Returns the first line of `*text`, and moves `*text` past its newline. */
static struct string_view take_line(const char **text)
{
    struct string_view line = {*text, strcspn(*text, "\n")};
    *text += line.size + (line.text[line.size] == '\n');
    return line;
}

void roff_write_heading(struct output *output, const char *title)
{
    output_write_string(output, ".SH ");
    write_upper_case(output, title);
    output_write_char(output, '\n');
}

void roff_write_title(struct output *output, const char *name, const char *summary)
{
    output_write_string(output, ".TH ");
    write_upper_case(output, name);
    output_format(output, " 1 \"\" \"symdex " SYMDEX_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s", name);
    write_between(output, " \\- ", summary, "\n");
}

void roff_write_synopsis(struct output *output, const char *command, const char *options,
                         const char *operands)
{
    roff_write_heading(output, "Synopsis");
    do {
        write_between(output, "\\fB", command, "\\fR ");
        write_escaped(output, string_view_create(options));
        write_escaped(output, take_line(&operands));
        output_write_string(output, *operands ? "\n.br\n" : "\n");
    } while (*operands);
}

void roff_write_example(struct output *output, struct string_view lines)
{
    output_write_string(output, ".PP\n.RS 4\n.EX\n");
    write_escaped(output, lines);
    output_write_string(output, "\n.EE\n.RE\n");
}

void roff_write_paragraphs(struct output *output, const char *text)
{
    while (*text) {
        struct string_view line = take_line(&text);
        if (line.size == 0) {
            output_write_string(output, *text == ' ' ? "" : ".PP\n");
        } else if (line.text[0] == ' ') {
            while (*text == ' ')
                line.size += 1 + take_line(&text).size;
            roff_write_example(output, line);
        } else {
            write_escaped(output, line);
            output_write_char(output, '\n');
        }
    }
}

void roff_write_entry(struct output *output, const char *label, const char *text)
{
    write_between(output, ".TP\n\\fB", label + strspn(label, " "), "\\fR\n");
    write_between(output, "", text, "\n");
}
