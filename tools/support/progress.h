/* A progress bar on standard error, shown only on a terminal and only after an initial delay. */
#ifndef SYMDEX_TOOLS_SUPPORT_PROGRESS_H
#define SYMDEX_TOOLS_SUPPORT_PROGRESS_H

struct progress {
    const char *label;     /* borrowed */
    double next_draw_time; /* when to draw next */
    bool enabled, visible;
};

/* Seconds of CLOCK_MONOTONIC. */
double clock_get_seconds(void);

void progress_init(struct progress *progress, const char *label, bool enabled);

/* Takes a `struct progress` and a fraction from 0 to 1. Its type is the converter's callback. */
void progress_update(void *context, double fraction);

/* Call before printing anything else. A later update draws the bar again. */
void progress_clear(struct progress *progress);

#endif
