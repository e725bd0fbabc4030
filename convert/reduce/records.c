/* Writes the tables. Functions and call sites that differed only in omitted columns are merged, and
 * are sorted as the converter sorts them. */
#include "convert/reduce/reduction.h"
#include "format/support/memory.h"
#include "format/support/sort.h"

struct record reduction_read_record(const struct reduction *reduction, enum part_kind kind,
                                    uint64_t index)
{
    /* A bit for each column that DETAIL_LINES omits, and that DETAIL_FUNCTIONS omits too. */
    static const struct {
        unsigned lines, functions;
    } omitted[PART_COUNT] = {
        [PART_FUNCTIONS] = {1 << FUNCTION_SHORT_NAME, 1 << FUNCTION_FILE | 1 << FUNCTION_LINE},
        [PART_CALL_SITES] = {1 << CALL_SITE_COLUMN | 1 << CALL_SITE_DISCRIMINATOR,
                             1 << CALL_SITE_FILE | 1 << CALL_SITE_LINE},
        [PART_INLINED_CALLS] = {1 << INLINED_CALL_START, 0},
        [PART_SYMBOLS] = {1 << SYMBOL_LINE, 1 << SYMBOL_FILE},
    };
    struct record record = source_index_read(&reduction->source, kind, index);
    unsigned detail = reduction->options->detail;
    if (detail == DETAIL_FULL)
        return record;
    unsigned columns =
        omitted[kind].lines | (detail == DETAIL_FUNCTIONS ? omitted[kind].functions : 0);
    /* With a line, a symbol's file is its variable's declaration. */
    if (kind == PART_SYMBOLS && record.at[SYMBOL_LINE])
        columns |= 1 << SYMBOL_FILE;
    for (unsigned column = 0; column < COLUMNS_MAX; column++)
        if (columns >> column & 1)
            record.at[column] = 0;
    return record;
}

static void renumber_column(const struct reduction *reduction, enum part_kind target,
                            uint64_t *value)
{
    *value = reduction_renumber(reduction, target, *value);
}

static struct record translate_record(const struct reduction *reduction, enum part_kind kind,
                                      uint32_t index)
{
    struct record record = reduction_read_record(reduction, kind, index);
    uint64_t *at = record.at;
    if (kind == PART_FUNCTIONS) {
        renumber_column(reduction, PART_NAMES, &at[FUNCTION_NAME]);
        renumber_column(reduction, PART_PATHS, &at[FUNCTION_FILE]);
        if (at[FUNCTION_SHORT_NAME])
            at[FUNCTION_SHORT_NAME] =
                reduction_renumber(reduction, PART_NAMES, at[FUNCTION_SHORT_NAME] - 1) + 1;
    } else if (kind == PART_CALL_SITES) {
        renumber_column(reduction, PART_FUNCTIONS, &at[CALL_SITE_FUNCTION]);
        renumber_column(reduction, PART_PATHS, &at[CALL_SITE_FILE]);
    } else if (kind == PART_INLINED_CALLS) {
        renumber_column(reduction, PART_CALL_SITES, &at[INLINED_CALL_SITE]);
    } else if (kind == PART_SECTIONS) {
        renumber_column(reduction, PART_NAMES, &at[SECTION_NAME]);
    } else if (kind == PART_SYMBOLS) {
        renumber_column(reduction, PART_NAMES, &at[SYMBOL_NAME]);
        renumber_column(reduction, PART_PATHS, &at[SYMBOL_FILE]);
    } else if (kind == PART_SOURCE_DIGESTS) {
        renumber_column(reduction, PART_PATHS, &at[SOURCE_DIGEST_PATH]);
    }
    return record;
}

static bool has_record(const struct reduction *reduction, enum part_kind kind, uint32_t index)
{
    return index < source_index_get_count(&reduction->source, kind) &&
           reduction_is_running(reduction);
}

static void write_table_in_order(struct reduction *reduction, enum part_kind kind)
{
    struct table_writer table = {.schema = part_get_schema(kind)};
    for (uint32_t i = 0; has_record(reduction, kind, i); i++) {
        struct record record = translate_record(reduction, kind, i);
        table_add(&table, &record);
    }
    index_builder_add_table(&reduction->builder, kind, &table);
}

/* `sort_order` lists every column of the table, most significant first. */
static void write_table_deduplicated(struct reduction *reduction, enum part_kind kind,
                                     const unsigned *sort_order)
{
    struct table_writer table = {.schema = part_get_schema(kind)};
    size_t column_count = table.schema.columns;
    u32_vector keys = {};
    uint32_t count = 0;
    for (; has_record(reduction, kind, count); count++) {
        struct record record = translate_record(reduction, kind, count);
        for (size_t i = 0; i < column_count; i++)
            VECTOR_PUSH(&keys, (uint32_t)record.at[sort_order[i]]);
    }
    struct pair *order = sort_records(keys.items, column_count, count);
    struct record previous = {};
    for (uint32_t i = 0; i < count; i++) {
        struct record record = {};
        for (size_t column = 0; column < column_count; column++)
            record.at[sort_order[column]] = keys.items[order[i].value * column_count + column];
        if (i == 0 || memcmp(&record, &previous, sizeof record) != 0)
            table_add(&table, &record);
        previous = record;
        reduction->new_indexes[kind][order[i].value] = (uint32_t)table.count - 1;
    }
    index_builder_add_table(&reduction->builder, kind, &table);
    memory_free(order);
    memory_free(keys.items);
}

static void write_symbols(struct reduction *reduction)
{
    struct table_writer table = {.schema = SYMBOL_SCHEMA};
    /* For each symbol of the source: the output's index plus one of it or, if it is dropped, of the
     * innermost kept symbol that encloses it. */
    u32_vector innermost_kept = {};
    for (uint32_t i = 0; has_record(reduction, PART_SYMBOLS, i); i++) {
        struct record symbol = translate_record(reduction, PART_SYMBOLS, i);
        uint64_t distance = symbol.at[SYMBOL_ENCLOSING];
        uint32_t link = distance && distance <= i ? innermost_kept.items[i - distance] : 0;
        if (reduction_keeps_symbol(reduction, &symbol)) {
            symbol.at[SYMBOL_ENCLOSING] = link ? table.count + 1 - link : 0;
            table_add(&table, &symbol);
            link = reduction->new_indexes[PART_SYMBOLS][i] = (uint32_t)table.count;
        }
        VECTOR_PUSH(&innermost_kept, link);
    }
    index_builder_add_table(&reduction->builder, PART_SYMBOLS, &table);
    memory_free(innermost_kept.items);
}

/* If prefix maps give one path to files with different digests, neither describes that path. */
static void write_source_digests(struct reduction *reduction)
{
    struct table_writer table = {.schema = SOURCE_DIGEST_SCHEMA};
    pair_vector order = {};
    u64_vector digests = {};
    for (uint32_t i = 0; has_record(reduction, PART_SOURCE_DIGESTS, i); i++) {
        struct record record = translate_record(reduction, PART_SOURCE_DIGESTS, i);
        VECTOR_PUSH(&order, (struct pair){record.at[SOURCE_DIGEST_PATH], i});
        VECTOR_PUSH(&digests, record.at[SOURCE_DIGEST_MD5]);
    }
    sort_pairs(order.items, order.count);
    for (size_t start = 0, end = 0; start < order.count; start = end) {
        uint64_t path = order.items[start].key, digest = digests.items[order.items[start].value];
        bool unique = true;
        for (; end < order.count && order.items[end].key == path; end++)
            unique &= digests.items[order.items[end].value] == digest;
        if (path && unique)
            table_add(&table, &(struct record){
                                  {[SOURCE_DIGEST_PATH] = path, [SOURCE_DIGEST_MD5] = digest}});
    }
    index_builder_add_table(&reduction->builder, PART_SOURCE_DIGESTS, &table);
    memory_free(order.items);
    memory_free(digests.items);
}

static void copy_part(struct reduction *reduction, enum part_kind kind)
{
    const struct part *part = &reduction->source.header.parts[kind];
    reduction->builder.header.parts[kind] = *part;
    spill_buffer_append(&reduction->builder.parts[kind],
                        reduction->source.image.bytes + part->offset, part->size);
}

void reduction_write_records(struct reduction *reduction)
{
    static_assert(PART_COUNT == PART_SOURCES + 1, "each part is transcoded, copied or dropped");
    write_table_deduplicated(
        reduction, PART_FUNCTIONS,
        (const unsigned[]){FUNCTION_NAME, FUNCTION_SHORT_NAME, FUNCTION_FILE, FUNCTION_LINE});
    write_table_deduplicated(reduction, PART_CALL_SITES,
                             (const unsigned[]){CALL_SITE_FILE, CALL_SITE_LINE, CALL_SITE_COLUMN,
                                                CALL_SITE_FUNCTION, CALL_SITE_DISCRIMINATOR});
    write_table_in_order(reduction, PART_INLINED_CALLS);
    write_table_in_order(reduction, PART_SECTIONS);
    write_symbols(reduction);
    write_source_digests(reduction);
    copy_part(reduction, PART_SEGMENTS);
    copy_part(reduction, PART_FINGERPRINT);
    copy_part(reduction, PART_OVERLAYS);
    copy_part(reduction, PART_SONAME);
}
