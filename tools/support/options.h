/*
 * A command's options, as one table that drives getopt_long, --help, the manual pages and the
 * shell completion.
 *
 *     for (int key; (key = option_read_next(&usage, argc, argv)) != -1;) {
 *         if (key == 'o')
 *             path = optarg;
 *         else if (key == 'q')
 *             quiet = true;
 *     }
 *     ... the operands are argv[optind] to argv[argc - 1]
 */
#ifndef SYMDEX_TOOLS_SUPPORT_OPTIONS_H
#define SYMDEX_TOOLS_SUPPORT_OPTIONS_H

#include "tools/support/color.h"
#include "tools/support/help.h"
#include "tools/support/report.h"

#include <getopt.h>

/* Keys of options that have no letter. Options that several commands share use the keys from
 * OPTION_SHARED, and a command numbers its own from OPTION_OWN. */
enum { OPTION_COLOR = 256, OPTION_SHARED = 257, OPTION_OWN = 320 };

struct command_option {
    int key;           /* the short option's letter (not 'h'), or 256 and up */
    const char *name;  /* "output"; nullptr ends the table */
    const char *value; /* nullptr for none, "FILE", or "[=N]" if the long form may have one */
    const char *help;  /* no capital and no full stop; it is wrapped for you; nullptr hides it */
};

struct command_usage {
    const char *name;        /* "lookup" */
    const char *operands;    /* "FILE [ADDRESS...]"; '\n' starts another form */
    const char *description; /* sentences, wrapped for you; "\n\n" starts a paragraph */
    const struct command_option *options;
    const char *examples; /* nullptr, or command lines joined by '\n' */
    bool ordered;         /* options end at the first operand */
    bool is_dialect;      /* wrong usage has the original's status, which is STATUS_FAILED */
};

/* The next option's key, with its value in optarg, or -1. Ends the process after --help, and after
 * a wrong option. */
int option_read_next(const struct command_usage *usage, int argc, char **argv);

typedef void entry_writer(struct output *output, const char *label, const char *text);

/* Calls `write_entry` for each option that is not hidden, and for --help. */
void usage_write_options(const struct command_usage *usage, struct output *output,
                         entry_writer *write_entry);

/* Writes each spelling of a visible option on a line: -o=FILE, --output=FILE, --color[=a|b]. */
void usage_write_option_names(const struct command_usage *usage, struct output *output);

/* Shows the help and ends the process. */
[[noreturn]] void usage_print_help(const struct command_usage *usage);

/* Prints a dialect's --version and ends the process. */
[[noreturn]] void usage_print_version(const struct command_usage *usage);

/* Says what is wrong and where the help is, and ends the process with STATUS_USAGE. */
[[noreturn, gnu::format(printf, 2, 3)]]
void usage_report_error(const struct command_usage *usage, const char *format, ...);

/* A decimal value within limits, or else a usage error that names `option` ("--jobs"). */
uint64_t option_parse_number(const struct command_usage *usage, const char *option,
                             const char *text, uint64_t minimum, uint64_t maximum);

/* Parses a hex value, or exits with a usage error that names `option`. */
uint64_t option_parse_address(const struct command_usage *usage, const char *option,
                              const char *text);

/* Returns the index of `text` in `choices`, which ends with nullptr, ignoring case. Otherwise exits
 * with a usage error that names `option`. */
int option_parse_choice(const struct command_usage *usage, const char *option, const char *text,
                        const char *const *choices);

/* Parses the value of COLOR_OPTION, which may be nullptr, or exits with a usage error. */
enum color_choice option_parse_color(const struct command_usage *usage, const char *text);

/* Rows for a command's table. */
// clang-format off
#define COLOR_OPTION \
    {OPTION_COLOR, "color", "[=auto|always|never]", \
     "use colour; by default only on a terminal, and not if NO_COLOR is set"}
// clang-format on

#endif
