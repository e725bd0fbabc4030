#include "tools/commands/documentation.h"

#include "format/support/text.h"
#include "tools/commands/commands.h"
#include "tools/support/roff.h"

#include <unistd.h>

static const char program_summary[] =
    "index DWARF, and find the function and source line at an address";
static const char program_operands[] = "COMMAND [ARGUMENT...]";
static const char program_description[] =
    "Reads a binary's DWARF once into a compact index, and looks up in "
    "that which function, file, line and inline chain is at an address.";

/* What differs between --help and a manual page. */
struct document_style {
    void (*write_heading)(struct output *output, const char *title);
    entry_writer *write_entry;
};

static void write_program_sections(struct output *output, struct document_style style)
{
    style.write_heading(output, "Commands");
    for (size_t i = 0; commands[i]; i++)
        style.write_entry(output, commands[i]->usage->name, commands[i]->summary);
    style.write_heading(output, "Options");
    style.write_entry(output, "-h, --help", "show this help; after a command, show that command's");
    style.write_entry(output, "    --version", "show the version");
    style.write_heading(output, "Exit status");
    style.write_entry(output, "0", "success, even if an address is unknown");
    style.write_entry(output, "1", "failed");
    style.write_entry(output, "2", "wrong usage");
}

bool documentation_print_help(int descriptor)
{
    struct output output;
    output_init(&output, descriptor);
    output_format(&output, "Usage: symdex %s\n\n", program_operands);
    help_write_paragraphs(&output, program_description);
    write_program_sections(&output, (struct document_style){help_write_heading, help_write_entry});
    return output_finish(&output);
}

static void write_program_manual(struct output *output)
{
    roff_write_title(output, "symdex", program_summary);
    roff_write_synopsis(output, "symdex", "", program_operands);
    roff_write_heading(output, "Description");
    roff_write_paragraphs(output, program_description);
    write_program_sections(output, (struct document_style){roff_write_heading, roff_write_entry});
    roff_write_heading(output, "See also");
    for (size_t i = 0; commands[i]; i++)
        output_format(output, ".BR symdex\\-%s (1)%s\n", commands[i]->usage->name,
                      commands[i + 1] ? "," : "");
}

static void write_command_manual(struct output *output, const struct command *command)
{
    const struct command_usage *usage = command->usage;
    char *name = STRING_JOIN("symdex-", usage->name);
    roff_write_title(output, name, command->summary);
    name[strlen("symdex")] = ' ';
    roff_write_synopsis(output, name, "[OPTION...] ", usage->operands);
    free(name);
    roff_write_heading(output, "Description");
    roff_write_paragraphs(output, usage->description);
    roff_write_heading(output, "Options");
    usage_write_options(usage, output, roff_write_entry);
    if (usage->examples) {
        roff_write_heading(output, "Examples");
        roff_write_example(output, string_view_create(usage->examples));
    }
    roff_write_heading(output, "See also");
    output_write_string(output, ".BR symdex (1)\n");
}

static void write_command_names(struct output *output)
{
    for (size_t i = 0; commands[i]; i++)
        output_format(output, "%s\n", commands[i]->usage->name);
}

int documentation_describe(const char *topic, const char *command_name)
{
    const struct command *command = command_name ? command_find(command_name) : nullptr;
    if (command_name && !command)
        return report_error("unknown command '%s'", command_name);
    struct output output;
    output_init(&output, STDOUT_FILENO);
    int status = STATUS_DONE;
    if (strcmp(topic, "commands") == 0)
        write_command_names(&output);
    else if (strcmp(topic, "options") == 0 && command)
        usage_write_option_names(command->usage, &output);
    else if (strcmp(topic, "options") == 0)
        output_write_string(&output, "-h\n--help\n--version\n");
    else if (strcmp(topic, "manual") == 0 && command)
        write_command_manual(&output, command);
    else if (strcmp(topic, "manual") == 0)
        write_program_manual(&output);
    else
        status = report_error("--describe takes commands, options or manual, not '%s'", topic);
    return output_finish(&output) ? status : STATUS_FAILED;
}
