/*
 * The modules that a log lists: the lines of a memory map, and build IDs.
 *
 * A list may follow the frames that need it. A search then reads ahead, as far as log_input.h
 * allows. Each byte of the log is searched for mappings once.
 */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_LOG_MAP_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_LOG_MAP_H

#include "format/support/string_view.h"
#include "format/support/vector.h"
#include "query/symdex.h"
#include "tools/commands/filter/log_input.h"

/* When there are this many, the older half is dropped. */
enum { LOG_MAPPINGS_MAX = 16384 };

struct log_mapping {
    uint64_t log_offset;    /* of its line */
    symdex_mapping mapping; /* empty if the line has only a name and a build ID */
    bool is_whole_image;    /* `mapping.start` is the load address, and there is no file offset */
    bool is_deleted;        /* the file at `path` is not the one that was mapped */
    char *path;
    char *build_id; /* hex; may be nullptr */
};

struct log_map;

/* Passes the mapping whose anchor is at `position` in `line` to log_map_add. Returns the end of its
 * text, or nullptr if there is none. */
typedef const char *mapping_reader(struct log_map *map, struct scan line, const char *position);

struct log_map {
    struct log_input *input;
    mapping_reader *read_mapping;
    VECTOR(struct log_mapping) mappings; /* by log_offset */
    uint64_t scanned_size;               /* the log up to this offset has no other mappings */
    bool follows_frames;                 /* an earlier frame's mapping came after it */
};

enum map_position { MAP_BEFORE_OR_AFTER, MAP_BEFORE, MAP_AFTER };

struct map_query {
    enum map_position position; /* where the format has its list, relative to the frames */
    bool has_address;
    uint64_t address;
    struct string_view path; /* only its last component is compared; empty matches any */
};

void log_map_deinit(struct log_map *map);

/* Takes ownership of the strings of `mapping`, which was parsed at `position` in the input. */
void log_map_add(struct log_map *map, const char *position, struct log_mapping mapping);

/* The matching mapping that is nearest to the log offset `frame_offset`, or nullptr. Valid until
 * the next call. */
const struct log_mapping *log_map_find(struct log_map *map, uint64_t frame_offset,
                                       const struct map_query *query);

#endif
