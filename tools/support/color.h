/* Whether to colour output, and the colours that every command shares. */
#ifndef SYMDEX_TOOLS_SUPPORT_COLOR_H
#define SYMDEX_TOOLS_SUPPORT_COLOR_H

#include "tools/support/output.h"

enum color_choice { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

/* COLOR_AUTO colours a terminal, unless NO_COLOR is set or TERM is "dumb". */
bool color_is_enabled(enum color_choice choice, int descriptor);

#define COLOR_ADDRESS "\033[34m"
#define COLOR_NAME "\033[1;33m"
#define COLOR_PATH "\033[32m"
#define COLOR_NOTE "\033[2m"
#define COLOR_STRONG "\033[1m"
#define COLOR_RESET "\033[0m"

static inline void output_set_color(struct output *output, bool enabled, const char *color)
{
    if (enabled)
        output_write_string(output, color);
}

#endif
