#include "format/support/sort.h"

#include "format/support/bits.h"
#include "format/support/memory.h"

enum { INSERTION_MAX = 48, DIGIT_BITS_MAX = 11 };

static void sort_by_insertion(struct pair *pairs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct pair moved = pairs[i];
        size_t at = i;
        for (; at > 0 && pairs[at - 1].key > moved.key; at--)
            pairs[at] = pairs[at - 1];
        pairs[at] = moved;
    }
}

static void sort_by_digit(const struct pair *from, size_t count, unsigned shift, unsigned bits,
                          struct pair *to)
{
    uint32_t starts[1 << DIGIT_BITS_MAX];
    size_t mask = ((size_t)1 << bits) - 1;
    memset(starts, 0, (mask + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[from[i].key >> shift & mask]++;
    uint32_t start = 0;
    for (size_t digit = 0; digit <= mask; digit++) {
        uint32_t size = starts[digit];
        starts[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].key >> shift & mask]++] = from[i];
}

void sort_pairs(struct pair *pairs, size_t count)
{
    if (count <= INSERTION_MAX) {
        sort_by_insertion(pairs, count);
        return;
    }
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= pairs[i].key ^ pairs[0].key;
        sorted &= pairs[i - 1].key <= pairs[i].key;
    }
    if (sorted)
        return;
    unsigned bits = MIN(get_bit_width(count), DIGIT_BITS_MAX);
    struct pair *spare = ALLOCATE(struct pair, count);
    struct pair *from = pairs;
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        struct pair *to = from == pairs ? spare : pairs;
        sort_by_digit(from, count, shift, bits, to);
        varying &= UINT64_MAX << shift << bits;
        from = to;
    }
    if (from == spare)
        memcpy(pairs, spare, count * sizeof *pairs);
    memory_free(spare);
}

static struct pair *create_identity_order(size_t count)
{
    struct pair *pairs = ALLOCATE(struct pair, count + 1);
    for (size_t i = 0; i < count; i++)
        pairs[i] = (struct pair){0, (uint32_t)i};
    return pairs;
}

/* Gives the eight bytes of an item's key that follow the first `depth`, most significant first.
 * Sets `*is_last` if they are the end of it. */
typedef uint64_t key_reader(const void *items, uint32_t index, size_t depth, bool *is_last);

struct equal_run {
    size_t start, count, depth;
};

/* Sorts by eight bytes, then each run of equals by the next eight. */
ALWAYS_INLINE struct pair *sort_by_keys(const void *items, size_t count, key_reader *get_key)
{
    struct pair *pairs = create_identity_order(count);
    VECTOR(struct equal_run) runs = {};
    VECTOR_PUSH(&runs, (struct equal_run){0, count, 0});
    while (runs.count) {
        struct equal_run run = runs.items[--runs.count];
        struct pair *part = pairs + run.start;
        bool is_last;
        for (size_t i = 0; i < run.count; i++)
            part[i].key = get_key(items, part[i].value, run.depth, &is_last);
        sort_pairs(part, run.count);
        for (size_t start = 0, end = 0; start < run.count; start = end) {
            while (end < run.count && part[end].key == part[start].key)
                end++;
            if (end - start > 1 &&
                (get_key(items, part[start].value, run.depth, &is_last), !is_last))
                VECTOR_PUSH(&runs,
                            (struct equal_run){run.start + start, end - start, run.depth + 8});
        }
    }
    memory_free(runs.items);
    return pairs;
}

struct record_array {
    const uint32_t *items;
    size_t word_count;
};

ALWAYS_INLINE uint64_t get_record_key(const void *items, uint32_t index, size_t depth,
                                      bool *is_last)
{
    const struct record_array *records = items;
    const uint32_t *word = records->items + index * records->word_count + depth / 4;
    size_t left = records->word_count - depth / 4;
    *is_last = left <= 2;
    return (uint64_t)word[0] << 32 | (left > 1 ? word[1] : 0);
}

struct pair *sort_records(const uint32_t *records, size_t word_count, size_t count)
{
    return sort_by_keys(&(struct record_array){records, word_count}, count, get_record_key);
}

ALWAYS_INLINE uint64_t get_string_key(const void *items, uint32_t index, size_t depth,
                                      bool *is_last)
{
    const struct string_view *string = (const struct string_view *)items + index;
    size_t left = string->size - depth;
    *is_last = left < 8;
    if (left >= 8)
        return load_uint(string->text + depth, 8, true);
    return left ? load_uint(string->text + depth, left, true) << 8 * (8 - left) : 0;
}

struct pair *sort_strings(const struct string_view *strings, size_t count)
{
    return sort_by_keys(strings, count, get_string_key);
}

size_t find_upper_bound(const void *items, size_t count, size_t item_size, uint64_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        uint64_t stored;
        memcpy(&stored, (const uint8_t *)items + middle * item_size, sizeof stored);
        if (stored <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
