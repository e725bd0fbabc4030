#include "tools/symbolizer/address_hints.h"

#include "tools/support/number.h"

#include <xxhash.h>

void address_hints_add(address_hints *hints, struct string_view request)
{
    request = string_view_trim(request);
    const char *space = memrchr(request.text, ' ', request.size);
    size_t prefix_size = space ? (size_t)(space + 1 - request.text) : 0;
    struct address_hint hint = {.module_hash = XXH3_64bits(request.text, prefix_size)};
    if (address_parse(string_view_drop(request, prefix_size), &hint.address))
        VECTOR_PUSH(hints, hint);
}

void address_hints_take(address_hints *hints, uint64_t address, u64_vector *addresses)
{
    VECTOR_PUSH(addresses, address);
    size_t first = 0;
    while (first < hints->count && hints->items[first].address != address)
        first++;
    if (first == hints->count)
        return;
    uint64_t module_hash = hints->items[first].module_hash;
    size_t kept_count = 0;
    VECTOR_FOR_EACH (hint, hints) {
        if (hint->module_hash != module_hash)
            hints->items[kept_count++] = *hint;
        else if (hint->address != address)
            VECTOR_PUSH(addresses, hint->address);
    }
    hints->count = kept_count;
}
