/* A shape's DWARF 4. Only one unit is in memory at a time. */
#ifndef SYMDEX_TOOLS_BENCH_GENERATE_DEBUG_H
#define SYMDEX_TOOLS_BENCH_GENERATE_DEBUG_H

#include "tools/bench/generate/output.h"
#include "tools/bench/generate/shape.h"

void write_debug_sections(struct elf_output *output, const struct shape *shape,
                          uint32_t compression);

/* Each function's name in turn, into the open section. */
void write_function_names(struct elf_output *output, const struct shape *shape);

#endif
