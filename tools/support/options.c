#include "tools/support/options.h"

#include "format/support/memory.h"
#include "format/support/text.h"
#include "tools/support/number.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static const struct command_option help_option = {'h', "help", nullptr, "show this help"};

static bool has_letter(const struct command_option *option)
{
    return option->key <= UCHAR_MAX;
}

static int get_argument_kind(const struct command_option *option)
{
    if (!option->value)
        return no_argument;
    return option->value[0] == '[' ? optional_argument : required_argument;
}

static void write_option(struct output *output, const struct command_option *option,
                         entry_writer *write_entry)
{
    char letter[] = {'-', (char)option->key, ',', '\0'};
    char *label = string_format("%3s --%s%s%s", has_letter(option) ? letter : "", option->name,
                                get_argument_kind(option) == required_argument ? "=" : "",
                                option->value ? option->value : "");
    write_entry(output, label, option->help);
    free(label);
}

void usage_write_options(const struct command_usage *usage, struct output *output,
                         entry_writer *write_entry)
{
    for (const struct command_option *option = usage->options; option->name; option++) {
        if (option->help)
            write_option(output, option, write_entry);
    }
    write_option(output, &help_option, write_entry);
}

static void write_option_names(struct output *output, const struct command_option *option)
{
    bool is_required = get_argument_kind(option) == required_argument;
    const char *separator = is_required ? "=" : "", *value = option->value ? option->value : "";
    if (has_letter(option))
        output_format(output, "-%c%s%s\n", option->key, separator, is_required ? value : "");
    output_format(output, "--%s%s%s\n", option->name, separator, value);
}

void usage_write_option_names(const struct command_usage *usage, struct output *output)
{
    for (const struct command_option *option = usage->options; option->name; option++) {
        if (option->help)
            write_option_names(output, option);
    }
    write_option_names(output, &help_option);
}

/* Each line of the text, the first after one prefix and the others after another. */
static void print_lines(struct output *output, const char *first, const char *others,
                        const char *common, const char *text)
{
    for (const char *prefix = first;; prefix = others, text++) {
        size_t size = strcspn(text, "\n");
        output_format(output, "%s%s%.*s\n", prefix, common, (int)size, text);
        text += size;
        if (!*text)
            return;
    }
}

void usage_print_help(const struct command_usage *usage)
{
    struct output output;
    output_init(&output, STDOUT_FILENO);
    char *command = string_format("symdex %s [OPTION...] ", usage->name);
    print_lines(&output, "Usage: ", "   or: ", command, usage->operands);
    free(command);
    output_write_char(&output, '\n');
    help_write_paragraphs(&output, usage->description);
    help_write_heading(&output, "Options");
    usage_write_options(usage, &output, help_write_entry);
    if (usage->examples) {
        help_write_heading(&output, "Examples");
        print_lines(&output, "  ", "  ", "", usage->examples);
    }
    exit(output_finish(&output) ? STATUS_DONE : STATUS_FAILED);
}

void usage_print_version(const struct command_usage *usage)
{
    struct output output;
    output_init(&output, STDOUT_FILENO);
    output_format(&output, "%s (symdex) " SYMDEX_VERSION "\n", usage->name);
    exit(output_finish(&output) ? STATUS_DONE : STATUS_FAILED);
}

void usage_report_error(const struct command_usage *usage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = string_format_list(format, arguments);
    va_end(arguments);
    report_error("%s; see `symdex %s --help`", message, usage->name);
    free(message);
    exit(usage->is_dialect ? STATUS_FAILED : STATUS_USAGE);
}

/* getopt's own messages would echo the argument's bytes as they are. */
[[noreturn]] static void report_invalid_option(const struct command_usage *usage, int key,
                                               const char *argument)
{
    for (const struct command_option *option = usage->options; option->name; option++) {
        if (option->key == optopt)
            usage_report_error(usage, "--%s %s", option->name,
                               key == ':' ? "needs a value" : "takes no value");
    }
    if (optopt && optopt != help_option.key)
        usage_report_error(usage, "unknown option '-%c'", optopt);
    usage_report_error(usage, "unknown or ambiguous option '%s'", argument);
}

int option_read_next(const struct command_usage *usage, int argc, char **argv)
{
    size_t count = 0;
    while (usage->options[count].name)
        count++;
    struct option *names = memory_allocate_zeroed(count + 2, sizeof *names);
    char *letters = memory_allocate(3 * count + sizeof "+:h");
    char *end = stpcpy(letters, usage->ordered ? "+:" : ":");
    for (size_t i = 0; i <= count; i++) {
        const struct command_option *option = i < count ? &usage->options[i] : &help_option;
        names[i] = (struct option){option->name, get_argument_kind(option), nullptr, option->key};
        if (has_letter(option)) {
            *end++ = (char)option->key;
            end = stpcpy(end, get_argument_kind(option) == required_argument ? ":" : "");
        }
    }
    *end = '\0';
    int key = getopt_long(argc, argv, letters, names, nullptr);
    free(names);
    free(letters);
    if (key == help_option.key)
        usage_print_help(usage);
    if (key == '?' || key == ':')
        report_invalid_option(usage, key, argv[optind - 1]);
    return key;
}

uint64_t option_parse_number(const struct command_usage *usage, const char *option,
                             const char *text, uint64_t minimum, uint64_t maximum)
{
    uint64_t value;
    if (!number_parse(string_view_trim(string_view_create(text)), 10, &value) || value < minimum ||
        value > maximum)
        usage_report_error(usage, "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                           option, minimum, maximum, text);
    return value;
}

uint64_t option_parse_address(const struct command_usage *usage, const char *option,
                              const char *text)
{
    uint64_t value;
    if (!address_parse(string_view_trim(string_view_create(text)), &value))
        usage_report_error(usage, "%s takes a hex number, not '%s'", option, text);
    return value;
}

int option_parse_choice(const struct command_usage *usage, const char *option, const char *text,
                        const char *const *choices)
{
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0)
            return i;
    }
    char *list = string_copy(choices[0]);
    for (int i = 1; choices[i]; i++)
        STRING_APPEND(&list, choices[i + 1] ? ", " : " or ", choices[i]);
    usage_report_error(usage, "%s takes %s, not '%s'", option, list, text);
}

enum color_choice option_parse_color(const struct command_usage *usage, const char *text)
{
    static const char *const choices[] = {
        [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never", nullptr};
    return text ? (enum color_choice)option_parse_choice(usage, "--color", text, choices)
                : COLOR_ALWAYS;
}
