#include "format/support/intern_table.h"

#include "format/support/memory.h"

enum { SLOTS_MIN = 64 };

void intern_table_grow(struct intern_table *table)
{
    if (table->count > INT32_MAX)
        memory_fail(SIZE_MAX);
    size_t slot_count = MAX(2 * table->slot_count, SLOTS_MIN);
    struct intern_slot *slots = ALLOCATE_ZEROED(struct intern_slot, slot_count);
    for (size_t old = 0; old < table->slot_count; old++) {
        if (!table->slots[old].index_plus_one)
            continue;
        size_t i = table->slots[old].hash;
        while (slots[i & (slot_count - 1)].index_plus_one)
            i++;
        slots[i & (slot_count - 1)] = table->slots[old];
    }
    memory_free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
}

void intern_table_clear(struct intern_table *table)
{
    /* Clearing must not cost what an earlier, larger use did. */
    if (table->slot_count > (size_t)16 * table->count + SLOTS_MIN) {
        intern_table_free(table);
    } else if (table->count) {
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
        table->count = 0;
        table->keys.count = table->string_ends.count = 0;
    }
}

void intern_table_free(struct intern_table *table)
{
    memory_free(table->slots);
    memory_free(table->keys.items);
    memory_free(table->string_ends.items);
    *table = (struct intern_table){};
}

uint32_t intern_table_add_u64(struct intern_table *table, uint64_t key)
{
    return intern_table_add(table, &key, sizeof key);
}

uint32_t intern_table_find(const struct intern_table *table, const void *key, size_t size)
{
    if (!table->count)
        return 0;
    return intern_table_probe(table, key, size, false, (uint32_t)XXH3_64bits(key, size))
        ->index_plus_one;
}

uint32_t intern_table_find_u64(const struct intern_table *table, uint64_t key)
{
    return intern_table_find(table, &key, sizeof key);
}

uint32_t intern_table_add_string(struct intern_table *table, const char *text, size_t size)
{
    if (!table->count)
        intern_table_insert(table, "", 0, true);
    return size ? intern_table_insert(table, text, size, true) : 0;
}

void intern_table_finish_adding(struct intern_table *table)
{
    memory_free(table->slots);
    table->slots = nullptr;
    table->slot_count = 0;
}
