/* The command line of GNU addr2line. */
#include "tools/commands/commands.h"
#include "tools/commands/dialects/gnu.h"
#include "tools/support/arguments.h"
#include "tools/support/options.h"

static const struct command_option options[] = {
    {'e', "exe", "FILE", "the binary or index (default: a.out)"},
    {'j', "section", "NAME", "addresses are offsets in this section"},
    {'a', "addresses", nullptr, "print each address before its response"},
    {'f', "functions", nullptr, "print function names"},
    {'C', "demangle", "[=STYLE]", "demangle names: auto, gnu-v3, rust, dlang or none"},
    {'i', "inlines", nullptr, "print the whole inline chain"},
    {'p', "pretty-print", nullptr, "print a frame on one line"},
    {'s', "basenames", nullptr, "leave the directories out of paths"},
    {'b', "target", "FORMAT", "changes nothing: the format is detected"},
    {'R', "recurse-limit", nullptr, "changes nothing: long names are demangled safely"},
    {'r', "no-recurse-limit", nullptr, "changes nothing"},
    {'v', "version", nullptr, "show the version"},

    {'R', "recursion-limit", nullptr, nullptr},
    {'r', "no-recursion-limit", nullptr, nullptr},
    {'V', "Version", nullptr, nullptr},
    {'H', "Help", nullptr, nullptr},
    {},
};

static const struct command_usage usage = {
    .name = "addr2line",
    .operands = "[ADDRESS...]",
    .description = "Answers as GNU addr2line does, from an index. An ADDRESS is hex, or "
                   "SYMBOL+OFFSET. With none, reads them from standard input. @FILE reads options "
                   "from a file.",
    .options = options,
    .is_dialect = true,
};

static unsigned parse_demangle_style(const char *style)
{
    static const char *const styles[] = {"auto", "gnu-v3", "rust", "dlang",
                                         "none", "java",   "gnat", nullptr};
    static const unsigned languages[] = {
        DEMANGLE_ALL, DEMANGLE_CXX, DEMANGLE_RUST, DEMANGLE_D, 0, 0, 0};
    return languages[style ? option_parse_choice(&usage, "--demangle", style, styles) : 0];
}

static int run_addr2line_command(int argc, char **argv)
{
    struct gnu_options gnu = {.binary = "a.out"};
    struct printer printer = {.style = STYLE_BINUTILS};
    const char *style = nullptr;
    arguments_expand(&argc, &argv);
    for (int key; (key = option_read_next(&usage, argc, argv)) != -1;) {
        printer.addresses |= key == 'a';
        printer.functions |= key == 'f';
        printer.pretty |= key == 'p';
        printer.basenames |= key == 's';
        gnu.inlines |= key == 'i';
        if (key == 'e')
            gnu.binary = optarg;
        else if (key == 'j')
            gnu.section = optarg;
        else if (key == 'C')
            printer.languages = parse_demangle_style(style = optarg ? optarg : style);
        else if (key == 'v' || key == 'V')
            usage_print_version(&usage);
        else if (key == 'H')
            usage_print_help(&usage);
    }
    printer_init(&printer);
    int status = gnu_serve(&gnu, &printer, argc - optind, argv + optind);
    printer_deinit(&printer);
    return status;
}

const struct command addr2line_command = {
    .summary = "symbolize as GNU addr2line does",
    .usage = &usage,
    .run = run_addr2line_command,
};
