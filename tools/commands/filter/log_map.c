#include "tools/commands/filter/log_map.h"

#include "format/support/sort.h"
#include "format/support/text.h"

#include <sys/param.h>

static void free_mappings(struct log_mapping *mappings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(mappings[i].path);
        free(mappings[i].build_id);
    }
}

void log_map_deinit(struct log_map *map)
{
    free_mappings(map->mappings.items, map->mappings.count);
    VECTOR_FREE(&map->mappings);
}

void log_map_add(struct log_map *map, const char *position, struct log_mapping mapping)
{
    mapping.log_offset = log_input_get_offset(map->input, position);
    if (mapping.log_offset < map->scanned_size) {
        free_mappings(&mapping, 1);
        return;
    }
    if (map->mappings.count == LOG_MAPPINGS_MAX) {
        size_t half = LOG_MAPPINGS_MAX / 2;
        free_mappings(map->mappings.items, half);
        memcpy(map->mappings.items, map->mappings.items + half, half * sizeof mapping);
        map->mappings.count = half;
    }
    VECTOR_PUSH(&map->mappings, mapping);
}

static bool matches_query(const struct log_mapping *mapping, const struct map_query *query)
{
    if (query->has_address &&
        (query->address < mapping->mapping.start || query->address >= mapping->mapping.limit))
        return false;
    if (query->path.size == 0)
        return true;
    const char *slash = memrchr(query->path.text, '/', query->path.size);
    struct string_view name =
        string_view_drop(query->path, slash ? (size_t)(slash + 1 - query->path.text) : 0);
    return string_view_equals_string(name, path_get_name(mapping->path));
}

/* Adds the mappings of `text`, up to the first that matches `query`. */
static const struct log_mapping *scan_mappings(struct log_map *map, struct scan text,
                                               const struct map_query *query)
{
    struct scan line = {text.start, text.start};
    const char *newline = text.start;
    for (const char *position = text.start;
         (position = map->input->find_anchor(position, text.end)) < text.end;) {
        if (position >= line.end)
            find_enclosing_line(position, text.end, &newline, &line);
        const char *end = map->read_mapping(map, line, position);
        if (end && matches_query(&VECTOR_LAST(&map->mappings), query)) {
            map->scanned_size = log_input_get_offset(map->input, end);
            return &VECTOR_LAST(&map->mappings);
        }
        position = end ? end : position + 1;
    }
    map->scanned_size = log_input_get_offset(map->input, text.end);
    return nullptr;
}

static const struct log_mapping *read_ahead(struct log_map *map, uint64_t frame_offset,
                                            const struct map_query *query)
{
    struct log_input *input = map->input;
    map->scanned_size = MAX(map->scanned_size, frame_offset);
    const struct log_mapping *mapping;
    do
        mapping = scan_mappings(map, log_input_get_lines(input, map->scanned_size), query);
    while (!mapping && log_input_read_more(input));
    return mapping;
}

const struct log_mapping *log_map_find(struct log_map *map, uint64_t frame_offset,
                                       const struct map_query *query)
{
    size_t preceding_count = VECTOR_UPPER_BOUND(&map->mappings, frame_offset);
    size_t index = query->position == MAP_AFTER ? 0 : preceding_count;
    while (index > 0 && !matches_query(&map->mappings.items[index - 1], query))
        index--;
    /* Without ASLR, as under gdb, the map of the previous process has the same addresses. */
    if (query->position == MAP_BEFORE || (index > 0 && !map->follows_frames))
        return index > 0 ? &map->mappings.items[index - 1] : nullptr;

    uint64_t preceding_offset = index > 0 ? map->mappings.items[index - 1].log_offset : 0;
    const struct log_mapping *mapping = nullptr;
    for (size_t i = preceding_count; !mapping && i < map->mappings.count; i++)
        mapping = matches_query(&map->mappings.items[i], query) ? &map->mappings.items[i] : nullptr;
    mapping = mapping ? mapping : read_ahead(map, frame_offset, query);
    map->follows_frames |= mapping && query->position == MAP_BEFORE_OR_AFTER;
    if (mapping || index == 0)
        return mapping;
    /* Reading ahead may have moved or dropped the preceding mapping. */
    index = VECTOR_UPPER_BOUND(&map->mappings, preceding_offset);
    return index > 0 ? &map->mappings.items[index - 1] : nullptr;
}
