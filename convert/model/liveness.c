#include "convert/model/liveness.h"

#include "convert/model/record_batch.h"
#include "convert/model/symbol_names.h"
#include "format/index/layout.h"

struct verifier {
    struct model *model;
    struct work_limit work_limit;
    struct window symbol_names;
    struct sorter_batch live_functions;
    byte_vector packed;
};

enum symbol_evidence { SYMBOL_IS_ABSENT, SYMBOL_HAS_EXTENT, SYMBOL_NAMES_FUNCTION };

static enum symbol_evidence find_evidence(struct verifier *verifier,
                                          const struct function_record *record,
                                          struct function_name name, uint64_t start)
{
    const struct symbol_map *map = verifier->model->symbol_map;
    enum symbol_evidence evidence = SYMBOL_IS_ABSENT;
    size_t count =
        work_limit_charge(&verifier->work_limit, 1) ? VECTOR_UPPER_BOUND(&map->symbols, start) : 0;
    for (; count && map->symbols.items[count - 1].address == start; count--) {
        const struct model_symbol *symbol = &map->symbols.items[count - 1];
        bool has_extent = symbol->extent == record->end - record->start;
        bool fits = has_extent || (start > 1 && symbol->flags & SYMBOL_HAS_NO_SIZE);
        struct string_view symbol_name = {"", 0};
        if (fits)
            symbol_name =
                read_buffered_string(&map->names, &verifier->symbol_names, symbol->name_offset);
        if (!work_limit_charge(&verifier->work_limit, symbol_name.size + 1))
            break;
        if (fits && (symbol_names_function(symbol_name, name) ||
                     symbol_is_prefixed_name(symbol_name, name)))
            return SYMBOL_NAMES_FUNCTION;
        evidence = has_extent ? SYMBOL_HAS_EXTENT : evidence;
    }
    return evidence;
}

static void keep_function(struct verifier *verifier, const struct function_record *record,
                          uint64_t shift)
{
    verifier->packed.count = 0;
    function_record_pack(&verifier->packed, record);
    sorter_batch_add_address(&verifier->live_functions, record->start + shift,
                             verifier->packed.items, verifier->packed.count);
    sorter_add_if_full(&verifier->model->functions, &verifier->live_functions,
                       verifier->model->conversion->run_size);
}

/* Moves the function into the overlay that has its symbol, if one does. */
static bool move_to_overlay(struct verifier *verifier, const struct function_record *record,
                            struct function_name name)
{
    struct model *model = verifier->model;
    VECTOR_FOR_EACH (overlay, &model->layout->overlays) {
        if (conversion_has_failed(model->conversion))
            break;
        const uint64_t key[] = {record->table, record->start + overlay->shift};
        if (record->start - overlay->link_address < overlay->size &&
            find_evidence(verifier, record, name, key[1]) == SYMBOL_NAMES_FUNCTION) {
            intern_table_add(&model->overlay_starts, key, sizeof key);
            keep_function(verifier, record, overlay->shift);
            return true;
        }
    }
    return false;
}

static void verify_function(struct verifier *verifier, struct function_record record,
                            struct function_name name)
{
    struct model *model = verifier->model;
    enum symbol_evidence evidence = find_evidence(verifier, &record, name, record.start);
    if (evidence == SYMBOL_NAMES_FUNCTION) {
        keep_function(verifier, &record, 0);
        return;
    }
    bool is_shared = interval_map_find(&model->layout->shared_addresses, record.start);
    if (is_shared && move_to_overlay(verifier, &record, name))
        return;
    /* A symbol may have been renamed. But at a tombstone, discarded functions come in every size.
     */
    bool is_contradicted =
        evidence == SYMBOL_HAS_EXTENT
            ? record.start <= 1
            : find_code_symbol(&model->symbol_map->symbols, record.start) != nullptr;
    if (is_shared || is_contradicted) {
        const uint64_t key[] = {record.table, record.start, record.end};
        intern_table_add(&model->dead_ranges, key, sizeof key);
        return;
    }
    record.flags |= FUNCTION_IS_UNCONFIRMED;
    keep_function(verifier, &record, 0);
}

/* Requests the name of each unverified function, and moves the records to `requested`. Returns
 * their count. */
static uint64_t request_names(struct model *model, struct sorter *requested)
{
    struct sorter_batch batch = {};
    uint64_t count = 0;
    for (struct sorted_record sorted; sorter_read(&model->unverified_functions, &sorted); count++) {
        struct function_record record = function_record_unpack(0, sorted.payload);
        struct unit_declaration declaration =
            model_unpack_declaration(model, &record.declarations, true);
        string_resolver_request(&model->resolver, declaration.linkage_name
                                                      ? declaration.linkage_name
                                                      : declaration.name);
        sorter_batch_add(&batch, sorted.key, sorted.payload.at,
                         cursor_get_remaining(&sorted.payload));
        sorter_add_if_full(requested, &batch, model->conversion->run_size);
    }
    sorter_add_rest(requested, &batch);
    return count;
}

void model_verify_functions(struct model *model)
{
    enum { WORK_PER_FUNCTION = 32 };
    model_flush_batches(model);
    struct sorter functions = {};
    uint64_t count = request_names(model, &functions);
    if (count)
        string_resolver_read(&model->resolver, &model->strings);
    struct verifier verifier = {
        .model = model,
        .work_limit = work_limit_create("symbols at unverified addresses", model->binary->path,
                                        model->symbol_map->names.size + count * WORK_PER_FUNCTION,
                                        model->conversion->error),
        .symbol_names = {.read_size = SYMBOL_NAME_READ_SIZE},
    };
    for (struct sorted_record sorted;
         !conversion_has_failed(model->conversion) && sorter_read(&functions, &sorted);) {
        struct function_record record =
            function_record_unpack(sorted_record_get_address(&sorted), sorted.payload);
        struct cursor declarations = record.declarations;
        struct unit_declaration declaration = model_unpack_declaration(model, &declarations, true);
        string_ref name = declaration.linkage_name ? declaration.linkage_name : declaration.name;
        verify_function(&verifier, record,
                        (struct function_name){string_resolver_get(&model->resolver, name),
                                               declaration.linkage_name != 0});
    }
    sorter_free(&functions);
    sorter_add_rest(&model->functions, &verifier.live_functions);
    VECTOR_FREE(&verifier.symbol_names.bytes);
    VECTOR_FREE(&verifier.packed);
}

bool model_has_dead_range(const struct model *model, uint32_t table, uint64_t start, uint64_t end)
{
    const uint64_t key[] = {table, start, end};
    return intern_table_find(&model->dead_ranges, key, sizeof key);
}
