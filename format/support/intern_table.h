/* Gives distinct keys the indexes 0, 1, 2... in the order that they first come. A map is an intern
 * table and a vector. Start from `= {}`. One table holds either strings, or keys of one size. */
#ifndef SYMDEX_FORMAT_SUPPORT_INTERN_TABLE_H
#define SYMDEX_FORMAT_SUPPORT_INTERN_TABLE_H

#include "format/support/cursor.h"
#include "format/support/string_view.h"
#include "format/support/vector.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct intern_slot {
    uint32_t hash;
    uint32_t index_plus_one;
};

struct intern_table {
    struct intern_slot *slots;
    size_t slot_count; /* 0 or a power of two */
    uint32_t count;
    byte_vector keys;
    u64_vector string_ends; /* for strings: where each one's terminator is in `keys` */
};

void intern_table_grow(struct intern_table *table);
/* Frees the hash slots. The keys stay, but no more can be added or found. */
void intern_table_finish_adding(struct intern_table *table);

void intern_table_clear(struct intern_table *table);
void intern_table_free(struct intern_table *table);

static inline const void *intern_table_get_key(const struct intern_table *table, uint32_t index,
                                               size_t size)
{
    return table->keys.items + index * size;
}

/* The text is terminated, and moves when the table grows. */
static inline struct string_view intern_table_get_string(const struct intern_table *table,
                                                         uint32_t index)
{
    uint64_t start = index ? table->string_ends.items[index - 1] + 1 : 0;
    return (struct string_view){(const char *)table->keys.items + start,
                                (uint32_t)(table->string_ends.items[index] - start)};
}

/* The slot that holds a key, or else the empty one that would. */
ALWAYS_INLINE struct intern_slot *intern_table_probe(const struct intern_table *table,
                                                     const void *key, size_t size, bool is_string,
                                                     uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct intern_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if (!slot->index_plus_one)
            return slot;
        if (slot->hash != hash)
            continue;
        uint32_t index = slot->index_plus_one - 1;
        struct string_view stored =
            is_string
                ? intern_table_get_string(table, index)
                : (struct string_view){intern_table_get_key(table, index, size), (uint32_t)size};
        if (stored.size == size && memcmp(stored.text, key, size) == 0)
            return slot;
    }
}

ALWAYS_INLINE uint32_t intern_table_insert(struct intern_table *table, const void *key, size_t size,
                                           bool is_string)
{
    if (UNLIKELY(table->count >= table->slot_count / 4 * 3))
        intern_table_grow(table);
    uint32_t hash = (uint32_t)XXH3_64bits(key, size);
    struct intern_slot *slot = intern_table_probe(table, key, size, is_string, hash);
    if (!slot->index_plus_one) {
        *slot = (struct intern_slot){hash, ++table->count};
        VECTOR_APPEND(&table->keys, key, size);
        if (is_string) {
            VECTOR_PUSH(&table->string_ends, table->keys.count);
            VECTOR_PUSH(&table->keys, 0);
        }
    }
    return slot->index_plus_one - 1;
}

/* A key's index. A new key gets what `count` was. */
ALWAYS_INLINE uint32_t intern_table_add(struct intern_table *table, const void *key, size_t size)
{
    return intern_table_insert(table, key, size, false);
}

uint32_t intern_table_add_u64(struct intern_table *table, uint64_t key);

/* A key's index plus one, or 0 if it is not there. */
uint32_t intern_table_find(const struct intern_table *table, const void *key, size_t size);
uint32_t intern_table_find_u64(const struct intern_table *table, uint64_t key);

/* In a table of strings, index 0 is always the empty one. */
uint32_t intern_table_add_string(struct intern_table *table, const char *text, size_t size);

#endif
