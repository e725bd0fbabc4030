#include "tools/support/progress.h"

#include "format/support/text.h"
#include "tools/support/escape.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static constexpr double FIRST_DELAY = 0.3;
static constexpr double REDRAW_DELAY = 0.1;

/* With line wrap off, a long label cannot leave lines behind on a narrow terminal. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"
#define ERASE_LINE "\r\033[K"

enum { BAR_WIDTH = 24 };

double clock_get_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + ((double)now.tv_nsec / 1e9);
}

void progress_init(struct progress *progress, const char *label, bool enabled)
{
    const char *terminal = getenv("TERM");
    *progress = (struct progress){
        .label = label,
        .next_draw_time = clock_get_seconds() + FIRST_DELAY,
        .enabled = enabled && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
    };
}

void progress_update(void *context, double fraction)
{
    struct progress *progress = context;
    if (!progress->enabled || clock_get_seconds() < progress->next_draw_time)
        return;
    progress->next_draw_time = clock_get_seconds() + REDRAW_DELAY;
    progress->visible = true;

    struct output line;
    output_init(&line, STDERR_FILENO);
    output_write_string(&line, ERASE_LINE WRAP_OFF "[");
    for (int i = 0; i < BAR_WIDTH; i++)
        output_write_char(&line, i < (int)(fraction * (double)BAR_WIDTH) ? '#' : '.');
    output_format(&line, "] %3d%% converting ", (int)(fraction * 100));
    output_write_text(&line, path_get_name(progress->label));
    output_write_string(&line, WRAP_ON);
    output_flush(&line);
    output_deinit(&line);
}

void progress_clear(struct progress *progress)
{
    if (progress->visible && write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) > 0)
        progress->visible = false;
}
