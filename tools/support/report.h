/* Messages for a person: one line on standard error in one write, safe for a terminal. Any thread
 * may call these, and errno is left as it was. */
#ifndef SYMDEX_TOOLS_SUPPORT_REPORT_H
#define SYMDEX_TOOLS_SUPPORT_REPORT_H

#include "tools/support/output.h"

enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_USAGE = 2 };

/* "symdex: MESSAGE". Returns STATUS_FAILED, for `return report_error(...)`. */
[[gnu::format(printf, 1, 2), gnu::cold]]
int report_error(const char *format, ...);

/* "symdex: warning: MESSAGE" */
[[gnu::format(printf, 1, 2), gnu::cold]]
void report_warning(const char *format, ...);

/* "symdex: note: MESSAGE", for advice about a result that is correct. */
[[gnu::format(printf, 1, 2), gnu::cold]]
void report_note(const char *format, ...);

/* Flushes and frees `output`. After any failed write, says so on standard error and returns false.
 */
bool output_finish(struct output *output);

#endif
