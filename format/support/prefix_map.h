/* --prefix-map OLD=NEW: the one rule by which the converter and the printers rewrite paths. */
#ifndef SYMDEX_FORMAT_SUPPORT_PREFIX_MAP_H
#define SYMDEX_FORMAT_SUPPORT_PREFIX_MAP_H

#include <stddef.h>

struct prefix_map {
    const char *old; /* not terminated */
    size_t old_size;
    const char *replacement;
};

/* A rewritten path is these three, joined. */
struct mapped_path {
    const char *head, *separator, *tail;
};

/* Splits OLD=NEW at the first '='. The map borrows `text`. False if there is no '=' or no OLD. */
bool prefix_map_parse(const char *text, struct prefix_map *map);

/* Applies the last map whose OLD is a whole leading part of the path: /src fits /src/a.c but not
 * /srcs/a.c. Returns false, with the whole path as the tail, if none fits. */
bool prefix_map_apply(const struct prefix_map *maps, size_t count, const char *path,
                      struct mapped_path *mapped);

/* A path of `size` bytes had `relative_start` bytes of build directory. Returns how many `mapped`
 * has: 0 if the map replaced more than the build directory. */
size_t prefix_map_move_relative_start(const struct mapped_path *mapped, size_t size,
                                      size_t relative_start);

#endif
