/* Compares one result of the index with one description from the DWARF, field by field. */
#ifndef SYMDEX_TOOLS_COMMANDS_VERIFY_RESULT_COMPARISON_H
#define SYMDEX_TOOLS_COMMANDS_VERIFY_RESULT_COMPARISON_H

#include "query/symdex.h"
#include "tools/commands/verify/reference_unit.h"
#include "tools/support/output.h"

enum { PATH_CACHE_SIZE = 1 << 14 };

struct result_comparator {
    symdex_detail detail;
    const struct prefix_map *maps;
    size_t map_count;
    struct output scratch;
    /* A cache of path pairs that compared equal, keyed by pointer: neither side moves its strings.
     */
    struct {
        const char *in_index, *in_binary;
    } equal_paths[PATH_CACHE_SIZE];
};

/* The frames at an address, with each kind of name. */
struct index_result {
    const symdex_frame *frames, *short_frames;
    size_t count;
};

/* Each of these returns true, or fills in all of the difference but its extent. */

/* Everything but the innermost frame's location. `scope` may be NO_SCOPE. */
bool compare_scopes(struct result_comparator *comparator, const struct index_result *result,
                    const struct reference_unit *unit, uint32_t scope,
                    struct difference *difference);

/* The innermost frame's location. `row` may be nullptr. */
bool compare_row(struct result_comparator *comparator, const struct index_result *result,
                 const struct reference_row *row, struct difference *difference);

bool compare_variable(struct result_comparator *comparator, const symdex_symbol *symbol,
                      const struct reference_variable *variable, struct difference *difference);

#endif
