/* A guess at the addresses that a batch of requests will ask for, so that a deferred module can
 * convert their units together. A wrong guess costs time, and changes no result. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_ADDRESS_HINTS_H
#define SYMDEX_TOOLS_SYMBOLIZER_ADDRESS_HINTS_H

#include "format/support/string_view.h"
#include "format/support/vector.h"

struct address_hint {
    uint64_t address;
    uint64_t module_hash; /* of the request's text before the address */
};

typedef VECTOR(struct address_hint) address_hints;

/* Adds the last word of a request, if it is a hex number. */
void address_hints_add(address_hints *hints, struct string_view request);

/* Appends `address` to `addresses`. If it is a hint, the others of its module move there too. */
void address_hints_take(address_hints *hints, uint64_t address, u64_vector *addresses);

#endif
