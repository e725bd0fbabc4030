#include "tools/commands/commands.h"

#include "format/support/text.h"

#define COMMAND_ENTRY(name) &name##_command,
const struct command *const commands[] = {FOR_EACH_COMMAND(COMMAND_ENTRY) nullptr};

const struct command *command_find(const char *name)
{
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(name, commands[i]->usage->name) == 0)
            return commands[i];
    }
    return nullptr;
}

const struct command *command_find_dialect(const char *program)
{
    for (size_t i = 0; commands[i]; i++) {
        const struct command_usage *usage = commands[i]->usage;
        if (usage->is_dialect && strstr(path_get_name(program), usage->name))
            return commands[i];
    }
    return nullptr;
}
