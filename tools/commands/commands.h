/* The commands of `symdex`. Dispatch, --help, the manual pages and the shell completion all read
 * this table. */
#ifndef SYMDEX_TOOLS_COMMANDS_COMMANDS_H
#define SYMDEX_TOOLS_COMMANDS_COMMANDS_H

#include "tools/support/options.h"

struct command {
    const char *summary;               /* no capital and no full stop */
    const struct command_usage *usage; /* its name, operands and options */
    int (*run)(int argc, char **argv); /* argv[0] is the command's name; returns the exit status */
};

/* X(NAME) refers to NAME_command. The order is that of --help. A program name selects the first
 * dialect whose name it contains. */
#define FOR_EACH_COMMAND(X)                                                                        \
    X(convert)                                                                                     \
    X(lookup)                                                                                      \
    X(addresses)                                                                                   \
    X(filter)                                                                                      \
    X(pprof)                                                                                       \
    X(run)                                                                                         \
    X(info)                                                                                        \
    X(dump)                                                                                        \
    X(symbols)                                                                                     \
    X(verify)                                                                                      \
    X(export)                                                                                      \
    X(llvm_symbolizer)                                                                             \
    X(llvm_addr2line)                                                                              \
    X(addr2line)

#define DECLARE_COMMAND(name) extern const struct command name##_command;
FOR_EACH_COMMAND(DECLARE_COMMAND)
#undef DECLARE_COMMAND

/* Ends with nullptr. */
extern const struct command *const commands[];

/* nullptr if no command has this name. */
const struct command *command_find(const char *name);

/* The dialect that a program name such as llvm-symbolizer-22 or aarch64-linux-gnu-addr2line
 * selects, or nullptr. */
const struct command *command_find_dialect(const char *program);

struct resolve_options;

/* The entry point of `filter` for `llvm-symbolizer --filter-markup`. `binary` is its --obj, or
 * nullptr. Returns the exit status. */
int filter_markup(const struct resolve_options *resolve, const char *binary, unsigned languages,
                  bool color);

#endif
