#include "format/support/vector.h"

#include "format/support/memory.h"

#include <stdckdint.h>

void *vector_grow(void *items, size_t *capacity, size_t min_capacity, size_t item_size)
{
    /* A large vector grows by mremap, which is cheap, and its spare room counts against the limit.
     */
    size_t growth = *capacity * item_size < (4 << 20) ? *capacity / 2 : *capacity / 8;
    size_t new_capacity = MAX(MAX(min_capacity, 16), *capacity + growth);
    size_t size;
    if (ckd_mul(&size, new_capacity, item_size))
        size = SIZE_MAX;
    items = memory_reallocate(items, size);
    *capacity = new_capacity;
    return items;
}
