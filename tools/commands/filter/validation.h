/*
 * Decides whether a binary is the build that wrote a trace, where the log has no build ID.
 *
 * A trace is a run of frames on consecutive lines. Each frame is annotated as it is read, and adds
 * evidence about its binary. When the trace ends, and before its output is sent, one mismatch
 * removes every annotation that came from that binary: a frame can fit another build by chance.
 * A frame whose meaning depends on later frames gets two annotations, of which at most one stays.
 */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_VALIDATION_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_VALIDATION_H

#include "tools/commands/filter/frame_resolver.h"
#include "tools/symbolizer/call_site.h"

enum evidence {
    EVIDENCE_NONE,        /* nothing could be tested, so the frame may be a signal's trampoline */
    EVIDENCE_EXACT_PC,    /* known not to be a return address */
    EVIDENCE_MATCH,       /* it follows a call, or its symbol has the size that the log states */
    EVIDENCE_NO_CALL,     /* a mismatch, unless its neighbours show that it can be a PC */
    EVIDENCE_ENTRY_POINT, /* it follows no call, but starts a function, as with makecontext */
    EVIDENCE_MISMATCH,    /* the parser has reported it */
};

struct checked_binary {
    char *file, *arch;
    struct object_file binary; /* open if `has_binary`: `file`, or another file with its code */
    bool has_binary;
    bool is_newer;                /* found only by the log's path, and modified after the log */
    bool has_match, is_rejected;  /* in the current trace */
    bool had_match, was_rejected; /* in the last trace that had evidence */
};

/* Which of a frame's two annotations stays. */
enum annotation_selection { SELECT_PRIMARY, SELECT_ALTERNATIVE, SELECT_NEITHER };

struct checked_frame {
    struct checked_binary *binary; /* may be nullptr */
    enum evidence evidence;
    uint64_t address;        /* link-time */
    uint64_t function_start; /* 0 if no symbol contains `address` */
    uint64_t call_target;    /* of a direct call before `address`, or 0 */
    /* Offsets in the resolver's output. The alternative annotation, if any, precedes the primary.
     */
    size_t annotation_start, primary_start, annotation_end;
    /* Where later frames decide whether the frame is a PC: that PC, and its function. Else 0. */
    uint64_t alternative_address, alternative_function_start;
    enum annotation_selection selection;
    bool is_unadjusted; /* its format prints return addresses as they are */
};

enum { CHECKED_BINARIES_MAX = 32 }; /* each holds a file descriptor */

struct validation {
    struct frame_resolver *resolver;
    bool has_log_time; /* false for a pipe */
    struct timespec log_time;
    struct checked_binary binaries[CHECKED_BINARIES_MAX];
    size_t binary_count;
    VECTOR(struct checked_frame) frames; /* of the current trace */
};

void validation_init(struct validation *validation, struct frame_resolver *resolver, int log_fd);
void validation_deinit(struct validation *validation);

/* nullptr if `site` has no index or no file. With too many binaries open, ends the trace first. */
struct checked_binary *validation_get_binary(struct validation *validation,
                                             const struct module_address *site);

/* Adds a frame whose annotation, from the resolver's last lookup, ends the output. */
void validation_add_frame(struct validation *validation, struct checked_frame frame);

/* Removes the annotations that the evidence does not support, and warns of each cause. */
void validation_end_trace(struct validation *validation);

#endif
