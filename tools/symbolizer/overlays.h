/* Translates between link-time addresses and those at which an index has its overlays. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_OVERLAYS_H
#define SYMDEX_TOOLS_SYMBOLIZER_OVERLAYS_H

#include "format/support/vector.h"
#include "query/symdex.h"

#include <stdatomic.h>

struct code_section {
    const char *name;
    uint64_t address, size, link_address;
    uint64_t max_link_end; /* of this section and those before it in its list */
};

typedef VECTOR(struct code_section) code_section_array;

/* Start from `= {}`. All lists are empty if the index has no overlay. Threads may share it. */
struct overlays {
    code_section_array moved;                      /* sorted by `address` */
    code_section_array unmoved_links, moved_links; /* sorted by `link_address` */
    atomic_bool warned;
};

symdex_status overlays_load(struct overlays *overlays, const symdex *index);
void overlays_deinit(struct overlays *overlays);

/* What to subtract from `address` in the index to get its link-time address: 0 outside overlays. */
uint64_t overlays_get_displacement(const struct overlays *overlays, uint64_t address);

/* The name of the section at `address` in the index, if that section was moved or a moved one has
 * the same link-time address. Otherwise nullptr. */
const char *overlays_find_section_name(const struct overlays *overlays, uint64_t address);

/* Chooses the section for a request that names none, and sets what to add to `link_address` to get
 * its address in the index. Warns the first time that several sections contain an address. False
 * if no section contains it and the index uses it for an overlay. */
bool overlays_choose_section(struct overlays *overlays, uint64_t link_address,
                             uint64_t *displacement);

#endif
