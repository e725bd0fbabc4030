/* The top-level help, the manual pages and the completion data, all from the command table. */
#ifndef SYMDEX_TOOLS_COMMANDS_DOCUMENTATION_H
#define SYMDEX_TOOLS_COMMANDS_DOCUMENTATION_H

/* Writes `symdex --help`. False after a write error, which it reports. */
bool documentation_print_help(int descriptor);

/* `symdex --describe TOPIC [COMMAND]`, an undocumented mode for the scripts in tools/cmake/.
 * `topic` is "commands" or "options", which print one a line, or "manual", which prints roff. If
 * `command_name` is nullptr, describes the program itself. Returns the exit status. */
int documentation_describe(const char *topic, const char *command_name);

#endif
