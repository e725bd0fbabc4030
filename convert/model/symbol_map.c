#include "convert/model/symbol_map.h"

#include "convert/support/work_limit.h"
#include "format/index/layout.h"
#include "format/index/strings.h"
#include "format/object/object_format.h"
#include "format/support/intern_table.h"
#include "format/support/sort.h"

#include <elf.h>

/* By address, then by size, then as the tables had them: LLVM's order, whose last wins. But a label
 * past the end of its section covers nothing, and never wins. */
static pair_vector sort_symbols(const struct object_symbols *symbols, unsigned detail)
{
    pair_vector order = {};
    const struct object_symbol *list = symbols->list.items;
    (void)VECTOR_RESERVE(&order, symbols->list.count);
    for (uint32_t i = 0; i < symbols->list.count; i++)
        if (list[i].code || detail == DETAIL_FULL)
            VECTOR_PUSH(&order, (struct pair){list[i].address, i});
    sort_pairs(order.items, order.count);
    for (size_t start = 0, end = 0; start < order.count; start = end) {
        for (uint64_t address = order.items[start].key;
             end < order.count && order.items[end].key == address; end++) {
            const struct object_symbol *symbol = &list[order.items[end].value];
            order.items[end].key =
                symbol->size ? MIN(symbol->size, UINT64_MAX - 1) + 1 : address < symbol->limit;
        }
        sort_pairs(order.items + start, end - start);
    }
    return order;
}

struct map_builder {
    struct symbol_map *map;
    const struct object_file *binary;
    const struct object_symbols *source;
    unsigned detail;
    struct intern_table group_names; /* memory to reuse, as is the next */
    u32_vector kept_indexes;
};

/* A symbol without a size ends at `limit`, or at the end of its section. */
static void add_symbol(const struct map_builder *builder, uint32_t index, uint64_t limit)
{
    const struct object_symbol *source = &builder->source->list.items[index];
    limit = MAX(MIN(limit, source->limit), source->address);
    bool has_size = source->size || !builder->binary->format->has_symbol_sizes;
    struct model_symbol symbol = {
        .address = source->address,
        .extent = source->size ? MIN(source->size, ~source->address) : limit - source->address,
        .name_offset = source->name,
        .file_name_offset = builder->detail == DETAIL_FUNCTIONS ? 0 : source->file,
        .flags = (source->code ? SYMBOL_IS_CODE : 0U) | (source->local ? SYMBOL_IS_LOCAL : 0U) |
                 (has_size ? 0U : SYMBOL_HAS_NO_SIZE),
    };
    VECTOR_PUSH(&builder->map->symbols, symbol);
}

/* Of the symbols at one address that have one name, only the last is kept. */
static void add_group(struct map_builder *builder, const struct pair *members, size_t count,
                      uint64_t limit)
{
    if (count == 1) {
        add_symbol(builder, members->value, limit);
        return;
    }
    const struct object_symbols *source = builder->source;
    intern_table_clear(&builder->group_names);
    for (size_t i = count; i-- > 0;) {
        const char *name =
            (const char *)source->strings.items + source->list.items[members[i].value].name;
        uint32_t known_count = builder->group_names.count;
        if (intern_table_add_string(&builder->group_names, name, strlen(name)) >= known_count)
            VECTOR_PUSH(&builder->kept_indexes, members[i].value);
    }
    while (builder->kept_indexes.count)
        add_symbol(builder, builder->kept_indexes.items[--builder->kept_indexes.count], limit);
}

static uint64_t get_symbol_end(const struct model_symbol *symbol)
{
    return symbol->address + symbol->extent;
}

/* Follows the enclosing symbols from the one at index `count - 1`, to the first that covers
 * `address`. Returns its index plus one, or 0. */
static size_t find_enclosing(const struct model_symbol *symbols, size_t count, uint64_t address)
{
    while (count && get_symbol_end(&symbols[count - 1]) <= address)
        count = symbols[count - 1].enclosing_distance
                    ? count - symbols[count - 1].enclosing_distance
                    : 0;
    return count;
}

/* Links the symbols from index `first` on, which start at one address. */
static void link_group(model_symbol_vector *symbols, size_t first, size_t end)
{
    size_t enclosing = find_enclosing(symbols->items, first, symbols->items[first].address);
    for (size_t i = first; i < end; i++)
        symbols->items[i].enclosing_distance = enclosing ? (uint32_t)(i + 1 - enclosing) : 0;
}

void link_enclosing_symbols(model_symbol_vector *symbols)
{
    for (size_t first = 0, end = 0; first < symbols->count; first = end) {
        while (end < symbols->count && symbols->items[end].address == symbols->items[first].address)
            end++;
        link_group(symbols, first, end);
    }
}

static void add_symbols(struct map_builder *builder, const pair_vector *order)
{
    const struct object_symbol *list = builder->source->list.items;
    model_symbol_vector *symbols = &builder->map->symbols;
    (void)VECTOR_RESERVE(symbols, order->count);
    for (size_t start = 0, end = 0; start < order->count; start = end) {
        uint64_t address = list[order->items[start].value].address;
        while (end < order->count && list[order->items[end].value].address == address)
            end++;
        size_t first = symbols->count;
        size_t enclosing = find_enclosing(symbols->items, first, address);
        uint64_t limit = end < order->count ? list[order->items[end].value].address : UINT64_MAX;
        if (enclosing)
            limit = MIN(limit, get_symbol_end(&symbols->items[enclosing - 1]));
        add_group(builder, order->items + start, end - start, limit);
        link_group(symbols, first, symbols->count);
        builder->map->has_code_symbols |=
            VECTOR_LAST(symbols).flags & SYMBOL_IS_CODE && VECTOR_LAST(symbols).extent;
    }
}

/* Any number of symbols may name one long string, or its suffixes. */
static bool check_name_sizes(const struct object_symbols *symbols, const char *path,
                             struct error *error)
{
    struct work_limit limit =
        work_limit_create("symbols' names", path,
                          symbols->strings.count + symbols->list.count * sizeof(Elf64_Sym), error);
    VECTOR_FOR_EACH (symbol, &symbols->list) {
        const char *name = (const char *)symbols->strings.items + symbol->name;
        size_t size = strlen(name);
        if (size > STRING_SIZE_MAX)
            return error_set(error, ERROR_LIMIT,
                             "%s: the name \"%.40s...\" is over the limit of 16 MiB", path, name);
        if (!work_limit_charge(&limit, size))
            return false;
    }
    return true;
}

bool symbol_map_build(struct symbol_map *map, const struct object_file *binary,
                      struct object_symbols *symbols, unsigned detail, struct error *error)
{
    bool is_valid = !error_is_set(error) && check_name_sizes(symbols, binary->path, error);
    if (is_valid) {
        struct map_builder builder = {
            .map = map, .binary = binary, .source = symbols, .detail = detail};
        pair_vector order = sort_symbols(symbols, detail);
        add_symbols(&builder, &order);
        VECTOR_FREE(&order);
        VECTOR_FREE(&symbols->list);
        VECTOR_FREE(&builder.kept_indexes);
        intern_table_free(&builder.group_names);
        map->in_first_use_order = symbols->in_first_use_order;
        spill_buffer_append(&map->names, symbols->strings.items, symbols->strings.count);
        spill_buffer_finish(&map->names);
    }
    object_symbols_free(symbols);
    return is_valid;
}

void symbol_map_free(struct symbol_map *map)
{
    VECTOR_FREE(&map->symbols);
    spill_buffer_free(&map->names);
}

struct symbol_cursor symbol_cursor_create(const model_symbol_vector *symbols, uint64_t address)
{
    size_t count = VECTOR_UPPER_BOUND(symbols, address);
    return (struct symbol_cursor){symbols, count, count};
}

const struct model_symbol *symbol_cursor_advance(struct symbol_cursor *cursor, uint64_t address,
                                                 bool is_code_only, uint64_t *until)
{
    const struct model_symbol *symbols = cursor->symbols->items;
    while (cursor->next_index < cursor->symbols->count &&
           symbols[cursor->next_index].address <= address)
        cursor->open_count = ++cursor->next_index;
    if (cursor->next_index < cursor->symbols->count)
        *until = MIN(*until, symbols[cursor->next_index].address);
    size_t count = cursor->open_count = find_enclosing(symbols, cursor->open_count, address);
    while (count && is_code_only && !(symbols[count - 1].flags & SYMBOL_IS_CODE)) {
        size_t distance = symbols[count - 1].enclosing_distance;
        count = cursor->open_count =
            distance ? find_enclosing(symbols, count - distance, address) : 0;
    }
    if (count)
        *until = MIN(*until, get_symbol_end(&symbols[count - 1]));
    return count ? &symbols[count - 1] : nullptr;
}

const struct model_symbol *find_code_symbol(const model_symbol_vector *symbols, uint64_t address)
{
    struct symbol_cursor cursor = symbol_cursor_create(symbols, address);
    uint64_t until = 0;
    return symbol_cursor_advance(&cursor, address, true, &until);
}

struct symbol_group find_symbol_group(const model_symbol_vector *symbols, uint64_t address)
{
    size_t end = VECTOR_UPPER_BOUND(symbols, address);
    size_t start = end;
    while (start && symbols->items[start - 1].address == address &&
           symbols->items[start - 1].extent == symbols->items[end - 1].extent)
        start--;
    return (struct symbol_group){start < end ? symbols->items + start : nullptr, end - start};
}

void symbol_group_prefer(struct symbol_group group, size_t index)
{
    struct model_symbol *last = &group.first[group.count - 1];
    struct model_symbol *preferred = &group.first[index];
    struct model_symbol displaced = *last;
    displaced.enclosing_distance = preferred->enclosing_distance;
    preferred->enclosing_distance = last->enclosing_distance;
    *last = *preferred;
    *preferred = index + 1 < group.count ? displaced : *last;
}
