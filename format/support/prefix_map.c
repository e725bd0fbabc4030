#include "format/support/prefix_map.h"

#include <string.h>

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

bool prefix_map_parse(const char *text, struct prefix_map *map)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return false;
    *map = (struct prefix_map){text, (size_t)(equals - text), equals + 1};
    while (map->old_size > 0 && is_separator(text[map->old_size - 1]))
        map->old_size--;
    return true;
}

bool prefix_map_apply(const struct prefix_map *maps, size_t count, const char *path,
                      struct mapped_path *mapped)
{
    *mapped = (struct mapped_path){"", "", path};
    while (*path && count-- > 0) {
        const struct prefix_map *map = &maps[count];
        if (strncmp(path, map->old, map->old_size) != 0)
            continue;
        const char *rest = path + map->old_size;
        if (*rest && !is_separator(*rest))
            continue;
        mapped->head = map->replacement;
        mapped->tail = *rest ? rest + 1 : rest;
        size_t size = strlen(map->replacement);
        if (*rest && size > 0 && !is_separator(map->replacement[size - 1]))
            mapped->separator = *rest == '/' ? "/" : "\\";
        return true;
    }
    return false;
}

size_t prefix_map_move_relative_start(const struct mapped_path *mapped, size_t size,
                                      size_t relative_start)
{
    size_t tail_size = strlen(mapped->tail), relative_size = size - relative_start;
    if (relative_start == 0 || tail_size < relative_size)
        return 0;
    return strlen(mapped->head) + strlen(mapped->separator) + tail_size - relative_size;
}
