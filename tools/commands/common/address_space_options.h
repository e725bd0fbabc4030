/* The options that say where a binary was loaded, which `lookup` and `filter` share. */
#ifndef SYMDEX_TOOLS_COMMANDS_COMMON_ADDRESS_SPACE_OPTIONS_H
#define SYMDEX_TOOLS_COMMANDS_COMMON_ADDRESS_SPACE_OPTIONS_H

#include "tools/commands/common/module_options.h"
#include "tools/symbolizer/address_space.h"

enum {
    OPTION_BASE = 512, /* above any command's own */
    OPTION_MAPPING,
    OPTION_FILE_OFFSET,
    OPTION_STEXT,
    OPTION_MAPS,
    OPTION_PID,
    OPTION_SYSROOT,
};

/* Stores one of RUNTIME_OPTIONS. False if `key` is not among them. */
bool runtime_option_apply(const struct command_usage *usage, int key, const char *value,
                          struct address_space_options *options);

/* As operand_module_open, for a space. With --maps or --pid there need be no FILE. */
struct address_space *operand_space_open(const struct command_usage *usage, int argc, char **argv,
                                         const char *build_id,
                                         struct address_space_options *options,
                                         struct symbolizer *symbolizer);

// clang-format off
#define PROCESS_OPTIONS \
    {OPTION_BASE, "base", "ADDRESS", "the binary was loaded at this address"}, \
    {OPTION_MAPPING, "mapping", "START,LIMIT,OFFSET", \
     "the binary's code was mapped here, as a profile records it; add ,r or ,rw for data"}, \
    {OPTION_STEXT, "stext", "ADDRESS", "the binary is a kernel whose _stext was at this address"}, \
    {OPTION_MAPS, "maps", "FILE", "addresses are a process's, and FILE a copy of its /proc/PID/maps"}, \
    {OPTION_PID, "pid", "PID", "addresses are those of this running process"}, \
    {OPTION_SYSROOT, "sysroot", "DIR", "look for the binaries of another machine under DIR"}
#define RUNTIME_OPTIONS \
    PROCESS_OPTIONS, \
    {OPTION_FILE_OFFSET, "file-offset", nullptr, "addresses are offsets in the binary's file"}
// clang-format on

#endif
