#include "convert/extract/dwarf/comdat.h"

#include "format/support/scope.h"

struct [[gnu::packed]] range_key {
    uint64_t start;
    uint32_t size;
};

static const struct claim_winner *find_winner(const struct comdat_table *table, uint64_t start,
                                              uint64_t end)
{
    struct range_key key = {start, (uint32_t)(end - start)};
    uint32_t found =
        end - start <= UINT32_MAX ? intern_table_find(&table->ranges, &key, sizeof key) : 0;
    return found ? &table->winners.items[found - 1] : nullptr;
}

void comdat_table_add(struct comdat_table *table, const struct range_claim *claims, size_t count)
{
    HOLD_MUTEX(&table->mutex);
    for (size_t i = 0; i < count; i++) {
        struct range_key key = {claims[i].start, (uint32_t)(claims[i].end - claims[i].start)};
        struct claim_winner winner = {claims[i].priority, claims[i].table};
        uint32_t index = intern_table_add(&table->ranges, &key, sizeof key);
        if (index == table->winners.count)
            VECTOR_PUSH(&table->winners, winner);
        else if (table->winners.items[index].priority < winner.priority)
            table->winners.items[index] = winner;
    }
}

bool comdat_is_duplicate_function(struct comdat_table *table, uint64_t priority,
                                  const struct ranked_interval *ranges, size_t count)
{
    HOLD_MUTEX(&table->mutex);
    for (size_t i = 0; i < count; i++) {
        const struct claim_winner *winner = find_winner(table, ranges[i].start, ranges[i].end);
        if (!winner || winner->priority <= priority)
            return false;
    }
    return true;
}

bool comdat_is_duplicate_sequence(const struct comdat_table *table, uint64_t start, uint64_t end,
                                  uint32_t table_id)
{
    const struct claim_winner *winner = find_winner(table, start, end);
    return winner && winner->table && winner->table != table_id;
}

void comdat_table_free(struct comdat_table *table)
{
    intern_table_free(&table->ranges);
    VECTOR_FREE(&table->winners);
}
