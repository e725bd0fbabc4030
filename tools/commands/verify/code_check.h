/* Compares the index's results for code addresses with libdw's, one compilation unit at a time. */
#ifndef SYMDEX_TOOLS_COMMANDS_VERIFY_CODE_CHECK_H
#define SYMDEX_TOOLS_COMMANDS_VERIFY_CODE_CHECK_H

#include "tools/commands/verify/result_comparison.h"
#include "tools/symbolizer/frames.h"

struct code_check {
    const symdex *index;
    struct result_comparator *comparator;
    extent_vector executable; /* the binary's sections of code */
    /* The link-time and index addresses of overlays. DWARF does not say which section it means. */
    extent_vector overlays;
    struct range_comparison comparison;
    symdex_status status; /* the first failure to read the index */
    uint64_t ranges;      /* that the index takes from DWARF; known after code_check_finish */
    struct frames short_frames;
};

void code_check_init(struct code_check *check, const symdex *index,
                     const struct object_file *binary, struct result_comparator *comparator);
void code_check_deinit(struct code_check *check);

void code_check_unit(struct code_check *check, const struct reference_unit *unit);

/* Records a difference for each range of the index that no unit describes, and resolves
 * `comparison`. */
void code_check_finish(struct code_check *check);

#endif
