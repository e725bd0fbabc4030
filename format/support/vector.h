/* Growable arrays, in memory from memory.h. */
#ifndef SYMDEX_FORMAT_SUPPORT_VECTOR_H
#define SYMDEX_FORMAT_SUPPORT_VECTOR_H

#include "format/support/hints.h"
#include "format/support/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Start from `= {}`. Growing moves the items. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot have them */             \
        size_t count, capacity;                                                                    \
    }

typedef VECTOR(uint8_t) byte_vector;
typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;

void *vector_grow(void *items, size_t *capacity, size_t min_capacity, size_t item_size);

/* Makes room for `more` items, and gives the address of the first. The count stays. */
#define VECTOR_RESERVE(array, more)                                                                \
    (UNLIKELY((array)->capacity - (array)->count <= (more))                                        \
         ? (array)->items = vector_grow((array)->items, &(array)->capacity,                        \
                                        (array)->count + (more) + 1, sizeof *(array)->items)       \
         : 0,                                                                                      \
     (array)->items + (array)->count)

/* The value must not read the array that it joins. */
#define VECTOR_PUSH(array, ...)                                                                    \
    ((void)VECTOR_RESERVE(array, 1), (array)->items[(array)->count] = (__VA_ARGS__),               \
     (void)(array)->count++)

#define VECTOR_APPEND(array, from, more)                                                           \
    ((more) ? memcpy(VECTOR_RESERVE(array, more), from, (more) * sizeof *(array)->items)           \
            : nullptr,                                                                             \
     (void)((array)->count += (more)))

#define VECTOR_LAST(array) ((array)->items[(array)->count - 1])

#define VECTOR_FREE(array) (memory_free((array)->items), (void)memset(array, 0, sizeof *(array)))

/* `item` points at each item in turn. */
#define VECTOR_FOR_EACH(item, array)                                                               \
    for (typeof (&*(array)->items)(item) = (array)->items;                                         \
         (item) && (item) != (array)->items + (array)->count; (item)++)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* For comparison functions: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
