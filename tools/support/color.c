#include "tools/support/color.h"

#include <stdlib.h>
#include <unistd.h>

bool color_is_enabled(enum color_choice choice, int descriptor)
{
    if (choice != COLOR_AUTO)
        return choice == COLOR_ALWAYS;
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if ((no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0))
        return false;
    return isatty(descriptor);
}
