/*
 * How the addresses in symbol tables and DWARF become the addresses of the index. They differ in
 * two cases. prelink shifts a binary and leaves its separate debug file as it was. And code
 * sections may share addresses (overlays, GPU code objects), so that all but the first must move.
 */
#ifndef SYMDEX_CONVERT_SYMTAB_ADDRESS_LAYOUT_H
#define SYMDEX_CONVERT_SYMTAB_ADDRESS_LAYOUT_H

#include "format/object/object_file.h"
#include "format/support/intern_table.h"
#include "format/support/interval_map.h"

struct overlay {
    uint64_t link_address, size;
    uint64_t shift; /* from the link-time address to the address in the index */
};

struct address_layout {
    uint64_t debug_file_shift;        /* from the debug file's addresses to the binary's */
    VECTOR(struct overlay) overlays;  /* the sections that moved, by their new addresses */
    struct intern_table overlay_keys; /* indexes `overlays` by a section's name and address */
    interval_map shared_addresses;    /* link-time addresses that several code sections occupy */
};

/* Finds the one shift that takes each code section of `debug_file` to its namesake in `binary`.
 * If there is none, the code was rearranged, and `error` names a section that differs. */
bool address_layout_find_shift(const struct object_file *binary,
                               const struct object_file *debug_file, struct error *error,
                               uint64_t *shift);

/* `debug_file` may be nullptr. Free the layout even after a failure. */
bool address_layout_init(struct address_layout *layout, const struct object_file *binary,
                         const struct object_file *debug_file, struct error *error);
void address_layout_free(struct address_layout *layout);

/* What to add to an address in `section`, of the binary or else of its debug file. */
uint64_t address_layout_get_shift(const struct address_layout *layout,
                                  const struct object_section *section, bool in_debug_file);

#endif
