#include "convert/write/functions.h"

/* The fields of these two are in the order that they are sorted by. */
struct function_key {
    uint32_t name, short_name, path, line;
};

struct call_site_key {
    uint32_t path, line, column, function, discriminator;
};

static struct function_key get_function_key(const struct model *model,
                                            const struct path_table *paths,
                                            const struct name_indexes *names, uint32_t id)
{
    const struct declaration *declaration = model_get_declaration(model, id);
    uint32_t linkage_name = names->declarations[2 * (size_t)id];
    uint32_t name = names->declarations[2 * (size_t)id + 1];
    bool has_two_names =
        linkage_name && linkage_name != name && model_get_detail(model) == DETAIL_FULL;
    return (struct function_key){
        .name = linkage_name ? linkage_name : name,
        .short_name = has_two_names ? name + 1 : 0,
        .path = paths->indexes_by_file_id[declaration->file_id],
        .line = model_get_detail(model) == DETAIL_FUNCTIONS ? 0 : declaration->line,
    };
}

uint32_t *write_functions(const struct model *model, const struct path_table *paths,
                          const struct name_indexes *names, struct index_builder *builder)
{
    uint32_t count = model->declarations.count;
    struct function_key *keys = ALLOCATE(struct function_key, count);
    for (uint32_t id = 0; id < count; id++)
        keys[id] = get_function_key(model, paths, names, id);
    struct pair *order = sort_records(&keys->name, sizeof *keys / sizeof(uint32_t), count);
    uint32_t *indexes = ALLOCATE(uint32_t, count);
    struct table_writer table = {.schema = FUNCTION_SCHEMA};
    for (uint32_t i = 0; i < count; i++) {
        const struct function_key *key = &keys[order[i].value];
        if (!i || memcmp(key, &keys[order[i - 1].value], sizeof *key) != 0)
            table_add(&table, &(struct record){{[FUNCTION_NAME] = key->name,
                                                [FUNCTION_FILE] = key->path,
                                                [FUNCTION_LINE] = key->line,
                                                [FUNCTION_SHORT_NAME] = key->short_name}});
        indexes[order[i].value] = (uint32_t)table.count - 1;
    }
    memory_free(order);
    memory_free(keys);
    index_builder_add_table(builder, PART_FUNCTIONS, &table);
    return indexes;
}

void write_function_ranges(struct swept_slice *slices, size_t slice_count,
                           const uint32_t *function_indexes, struct index_builder *builder)
{
    struct table_writer table = {.schema = FUNCTION_RANGE_SCHEMA};
    VECTOR(struct swept_function_range) ranges = {};
    for (size_t i = 0; i < slice_count; i++) {
        SPILL_LOAD_VECTOR(&slices[i].function_ranges, &(uint64_t){0}, &ranges);
        spill_buffer_free(&slices[i].function_ranges);
        VECTOR_FOR_EACH (range, &ranges)
            table_add(&table,
                      &(struct record){
                          {[FUNCTION_RANGE_BASE] = range->base,
                           [FUNCTION_RANGE_FUNCTION] = function_indexes[range->declaration_id],
                           [FUNCTION_RANGE_SYMBOL] = range->symbol,
                           [FUNCTION_RANGE_STARTS_AT_BASE] = range->starts_at_base}});
    }
    VECTOR_FREE(&ranges);
    index_builder_add_table(builder, PART_FUNCTION_RANGES, &table);
}

/* Call sites are merged and sorted within a partition of consecutive slices. That bounds the memory
 * for a huge program, at the cost of repeating a call site in each partition that has it. */
enum { PARTITION_SITE_COUNT = 400'000, PARTITION_USE_COUNT = 2'000'000 };

struct call_writer {
    struct table_writer site_table, call_table;
    struct intern_table sites; /* of the partition */
    u32_vector uses;           /* for each call site of each of its slices, an index in `sites` */
    u64_vector first_uses;     /* for each of its slices, an index in `uses` */
    byte_vector bytes;
};

static struct cursor take_bytes(struct spill_buffer *buffer, byte_vector *bytes)
{
    SPILL_LOAD_VECTOR(buffer, &(uint64_t){0}, bytes);
    spill_buffer_free(buffer);
    return cursor_create(bytes->items, bytes->count, false);
}

static void merge_call_sites(struct call_writer *writer, struct swept_slice *slice,
                             const uint32_t *function_indexes)
{
    VECTOR_PUSH(&writer->first_uses, writer->uses.count);
    for (struct cursor at = take_bytes(&slice->call_sites, &writer->bytes);
         cursor_get_remaining(&at);) {
        struct swept_call_site site = swept_call_site_unpack(&at);
        struct call_site_key key = {site.path, site.line, site.column,
                                    function_indexes[site.declaration_id], site.discriminator};
        uint32_t index = intern_table_add(&writer->sites, &key, sizeof key);
        VECTOR_PUSH(&writer->uses, index);
    }
}

/* Writes the partition's call sites, and turns its uses into indexes in the table. */
static void write_call_sites(struct call_writer *writer)
{
    uint32_t count = writer->sites.count;
    intern_table_finish_adding(&writer->sites);
    struct pair *order = sort_records((const void *)writer->sites.keys.items,
                                      sizeof(struct call_site_key) / sizeof(uint32_t), count);
    uint32_t *table_indexes = ALLOCATE(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct call_site_key *key =
            intern_table_get_key(&writer->sites, order[i].value, sizeof *key);
        table_indexes[order[i].value] = (uint32_t)writer->site_table.count;
        table_add(&writer->site_table,
                  &(struct record){{[CALL_SITE_FUNCTION] = key->function,
                                    [CALL_SITE_FILE] = key->path,
                                    [CALL_SITE_LINE] = key->line,
                                    [CALL_SITE_COLUMN] = key->column,
                                    [CALL_SITE_DISCRIMINATOR] = key->discriminator}});
    }
    VECTOR_FOR_EACH (use, &writer->uses)
        *use = table_indexes[*use];
    memory_free(table_indexes);
    memory_free(order);
    intern_table_free(&writer->sites);
}

static void write_partition(struct call_writer *writer, struct swept_slice *slices)
{
    write_call_sites(writer);
    for (size_t i = 0; i < writer->first_uses.count; i++) {
        for (struct cursor at = take_bytes(&slices[i].inlined_calls, &writer->bytes);
             cursor_get_remaining(&at);) {
            struct record record = {};
            record.at[INLINED_CALL_PARENT] = cursor_read_uleb(&at);
            record.at[INLINED_CALL_START] = cursor_read_uleb(&at);
            record.at[INLINED_CALL_SITE] =
                writer->uses.items[writer->first_uses.items[i] + cursor_read_uleb(&at)];
            table_add(&writer->call_table, &record);
        }
    }
    writer->uses.count = writer->first_uses.count = 0;
}

void write_inlined_calls(struct swept_slice *slices, size_t slice_count,
                         const uint32_t *function_indexes, struct index_builder *builder)
{
    struct call_writer writer = {.site_table = {.schema = CALL_SITE_SCHEMA},
                                 .call_table = {.schema = INLINED_CALL_SCHEMA}};
    for (size_t first = 0, i = 0; i < slice_count; i++) {
        merge_call_sites(&writer, &slices[i], function_indexes);
        if (i + 1 == slice_count || writer.sites.count > PARTITION_SITE_COUNT ||
            writer.uses.count > PARTITION_USE_COUNT) {
            write_partition(&writer, slices + first);
            first = i + 1;
        }
    }
    VECTOR_FREE(&writer.uses);
    VECTOR_FREE(&writer.first_uses);
    VECTOR_FREE(&writer.bytes);
    index_builder_add_table(builder, PART_CALL_SITES, &writer.site_table);
    index_builder_add_table(builder, PART_INLINED_CALLS, &writer.call_table);
}
