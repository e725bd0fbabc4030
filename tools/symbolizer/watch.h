/* Watches index files that failed to open, as during a `cp`, until they become valid. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_WATCH_H
#define SYMDEX_TOOLS_SYMBOLIZER_WATCH_H

#include <stddef.h>
#include <sys/stat.h>

/* Each watch costs a stat before every batch of responses. A new one replaces the oldest. */
enum { WATCHES_MAX = 16 };

struct watch {
    char *path;
    bool active;
    struct stat last_status; /* outlasts `active`, so that one change is never reported twice */
};

/* Start from `= {}`. */
struct watch_list {
    struct watch items[WATCHES_MAX];
    size_t added_count;
};

void watch_list_add(struct watch_list *list, const char *path);
void watch_list_deinit(struct watch_list *list);

/* Whether a watched file has become a valid index. Its watch then ends. */
bool watch_list_poll(struct watch_list *list);

#endif
