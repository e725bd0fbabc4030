/* The text of /proc/PID/maps, or of gdb's `info proc mappings`. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_MAPS_H
#define SYMDEX_TOOLS_SYMBOLIZER_MAPS_H

#include "format/support/error.h"
#include "format/support/string_view.h"
#include "format/support/vector.h"
#include "query/symdex.h"

#include <time.h>

enum { PAGE_SIZE_MIN = 4096 };

struct region {
    symdex_mapping mapping;
    char *path; /* nullptr unless a file is mapped */
    uint64_t inode;
    bool deleted;
    bool is_vdso;
    bool is_from_gdb;       /* the inode is unknown */
    bool lacks_permissions; /* as in gdb's table for a core file */
    bool overlaps_another;  /* another region overlaps it */
};

struct maps {
    VECTOR(struct region) regions; /* by address */
    struct timespec saved;         /* when this copy was written; zero if that is unknown */
};

/* Skips lines that are not mappings and any prefix of one, so it also reads smaps, or a log that
 * contains a map. Warns of a skipped line that has an address range. */
bool maps_read(const char *path, struct error *error, struct maps *maps);
void maps_deinit(struct maps *maps);

/* The region that holds an address, or nullptr. */
const struct region *maps_find(const struct maps *maps, uint64_t address);

/* Parses one line in either format, without its ending. The caller frees region->path. */
bool maps_parse_line(struct string_view line, struct region *region);

/* Letters such as "r-xp" or "rw", as SYMDEX_READ, SYMDEX_WRITE and SYMDEX_EXECUTE. False if there
 * is another letter. */
bool permissions_parse(const char *text, size_t size, uint32_t *permissions);

#endif
