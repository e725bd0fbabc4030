/* Searches in the sorted table of names. They decompress only the blocks that they probe. */
#ifndef SYMDEX_QUERY_SEARCH_NAMES_H
#define SYMDEX_QUERY_SEARCH_NAMES_H

#include "query/index/index.h"

/* Bits that say how a name in the index relates to a requested name. */
enum {
    NAME_SELECTED = 1,
    NAME_WHOLE_FUNCTION = 2, /* the requested name has no clone suffix */
};

/* Sets bits in `marks`, which is indexed by link, for `name` itself, for its clones (`name.cold`),
 * its symbol versions (`name@V1`) and its template instances (`name<int>`). Returns whether there
 * is any. */
bool query_mark_names(struct query *query, const char *name, uint8_t *marks);

#endif
