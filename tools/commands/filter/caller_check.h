/* Compares a frame with the target of the direct call in the next outer frame. */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_CALLER_CHECK_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_CALLER_CHECK_H

#include "tools/commands/filter/validation.h"

/* Whether the call in `outer` shows that `inner` is from another build. Both frames are in
 * `module`, and outer->call_target is set. */
bool caller_contradicts_frame(struct module *module, const struct checked_frame *inner,
                              const struct checked_frame *outer);

/* `inner` is both a function's entry and the return address of the noreturn call that ends the
 * previous function. Returns the one that the call in `outer` shows, or else inner->selection. */
enum annotation_selection caller_select_annotation(struct module *module,
                                                   const struct checked_frame *inner,
                                                   const struct checked_frame *outer);

#endif
