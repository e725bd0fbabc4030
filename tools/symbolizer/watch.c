#include "tools/symbolizer/watch.h"

#include "format/support/text.h"
#include "format/support/vector.h"
#include "query/symdex.h"

void watch_list_deinit(struct watch_list *list)
{
    for (size_t i = 0; i < MIN(list->added_count, WATCHES_MAX); i++)
        free(list->items[i].path);
}

void watch_list_add(struct watch_list *list, const char *path)
{
    for (size_t i = 0; i < MIN(list->added_count, WATCHES_MAX); i++) {
        if (strcmp(list->items[i].path, path) == 0) {
            list->items[i].active = true;
            return;
        }
    }
    struct watch *watch = &list->items[list->added_count++ % WATCHES_MAX];
    free(watch->path);
    *watch = (struct watch){.path = string_copy(path), .active = true};
}

static bool poll_change(struct watch *watch)
{
    struct stat before = watch->last_status, *now = &watch->last_status;
    return stat(watch->path, now) == 0 &&
           (now->st_ino != before.st_ino || now->st_size != before.st_size ||
            now->st_ctim.tv_sec != before.st_ctim.tv_sec ||
            now->st_ctim.tv_nsec != before.st_ctim.tv_nsec);
}

/* Preloading reads the file. A mapping would raise SIGBUS if another `cp` began. */
static bool is_valid_index(const char *path)
{
    const symdex_options options = {.size = sizeof options, .flags = SYMDEX_OPEN_PRELOAD};
    symdex *index;
    bool opens = symdex_open(path, &options, nullptr, &index) == SYMDEX_OK &&
                 strcmp(symdex_get_info(index)->path, path) == 0;
    symdex_close(index);
    return opens;
}

bool watch_list_poll(struct watch_list *list)
{
    bool any = false;
    for (struct watch *watch = list->items;
         watch < list->items + MIN(list->added_count, WATCHES_MAX); watch++) {
        if (watch->active && poll_change(watch) && is_valid_index(watch->path)) {
            watch->active = false;
            any = true;
        }
    }
    return any;
}
