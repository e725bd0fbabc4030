/* What `symdex info` prints. Both fail only if a section's record is damaged. */
#ifndef SYMDEX_TOOLS_COMMANDS_INFO_SUMMARY_H
#define SYMDEX_TOOLS_COMMANDS_INFO_SUMMARY_H

#include "query/symdex.h"
#include "tools/support/output.h"

/* `layout` adds the binary's segments and sections. */
symdex_status summary_write_text(struct output *output, const symdex *index, bool layout);
symdex_status summary_write_json(struct output *output, const symdex *index);

#endif
