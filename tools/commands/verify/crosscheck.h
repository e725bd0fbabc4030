/*
 * `symdex verify --against`: recomputes an index's results with elfutils' libdw, which
 * shares no code with the converter's DWARF reader.
 *
 *     libdw.c opens the files -> reference_unit.c reads a unit -> code_check.c and symbol_check.c
 *     pair it with the index -> result_comparison.c compares fields -> range_comparison.c
 *     selects the differences to report
 */
#ifndef SYMDEX_TOOLS_COMMANDS_VERIFY_CROSSCHECK_H
#define SYMDEX_TOOLS_COMMANDS_VERIFY_CROSSCHECK_H

#include "convert/convert.h"
#include "query/symdex.h"
#include "tools/support/output.h"

struct crosscheck_report {
    uint64_t differences;
    uint64_t ranges, symbols; /* of the index, that were checked */
    uint64_t unchecked;       /* names of PLT stubs */
    size_t overlay_count;     /* sections whose symbols were checked, but not their DWARF */
    const char *version;      /* libdw's */
};

/* Prints the first `limit` differences. Fails if the binary is another build, or if libdw cannot
 * read all of it. `options` says where its debug files are, and how the index's paths were mapped.
 */
bool crosscheck_index(const symdex *index, const struct object_file *binary,
                      const struct convert_options *options, uint64_t limit, struct output *output,
                      struct error *error, struct crosscheck_report *report);

#endif
