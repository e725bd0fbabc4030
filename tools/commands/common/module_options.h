/* The options and the operand with which a command selects a module and its debug files. */
#ifndef SYMDEX_TOOLS_COMMANDS_COMMON_MODULE_OPTIONS_H
#define SYMDEX_TOOLS_COMMANDS_COMMON_MODULE_OPTIONS_H

#include "tools/support/options.h"
#include "tools/symbolizer/resolve.h"

enum {
    OPTION_ARCH = OPTION_SHARED,
    OPTION_DEBUG_DIRECTORY,
    OPTION_DEBUG_FILE,
    OPTION_DWP,
    OPTION_NO_DEBUGINFOD,
    OPTION_BUILD_ID,
};

/* Stores one of RESOLVE_OPTIONS. False if `key` is not among them. */
bool resolve_option_apply(int key, const char *value, struct resolve_options *options);

/* Opens the module of a command whose first operand is FILE, which --build-id replaces, and moves
 * optind past that operand. Reports a failure and returns nullptr. */
struct module *operand_module_open(const struct command_usage *usage, int argc, char **argv,
                                   const char *build_id, struct symbolizer *symbolizer);

/* Rows for a command's table. */
// clang-format off
#define DEBUG_FILE_OPTIONS \
    {OPTION_ARCH, "arch", "ARCH", "use this slice of a universal Mach-O file"}, \
    {OPTION_DEBUG_DIRECTORY, "debug-file-directory", "DIR", \
     "look for debug files here before /usr/lib/debug; may be repeated"}, \
    {OPTION_DEBUG_FILE, "debug-file", "FILE", "try this debug file or dSYM bundle first"}, \
    {OPTION_DWP, "dwp", "FILE", "read split DWARF from this package"}
#define RESOLVE_OPTIONS \
    DEBUG_FILE_OPTIONS, \
    {OPTION_NO_DEBUGINFOD, "no-debuginfod", nullptr, "do not ask the servers in DEBUGINFOD_URLS"}
#define BUILD_ID_OPTION \
    {OPTION_BUILD_ID, "build-id", "ID", "find the index by this build ID, in place of FILE"}
// clang-format on

#endif
