/*
 * Whether control can pass from one function of a binary to another, by its x86 or AArch64 code.
 *
 * The result is false only if it cannot. x86 code is not disassembled: every byte is tried as the
 * start of a branch, which finds all true branches and some false ones.
 */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_CALL_GRAPH_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_CALL_GRAPH_H

#include "format/object/object_file.h"
#include "tools/symbolizer/module.h"

enum call_depth {
    CALL_DEPTH_ONE, /* any number of jumps, then at most one direct call */
    CALL_DEPTH_ANY, /* any jumps and calls */
};

/* Whether the code at `entry` may lead to the function that starts at `destination`. True after an
 * indirect branch, in code with no symbol such as a PLT, and past a limit on the work. `module` has
 * the symbols of `binary`. */
bool call_graph_may_reach(const struct object_file *binary, struct module *module, uint64_t entry,
                          uint64_t destination, enum call_depth depth);

#endif
