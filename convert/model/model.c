#include "convert/model/model.h"

enum { REPEATED_CALL_COUNT_MAX = 1 << 22 };

void model_init(struct model *model, struct conversion *conversion,
                const struct object_file *binary, const struct address_layout *layout,
                struct symbol_map *symbol_map)
{
    *model = (struct model){
        .conversion = conversion, .binary = binary, .layout = layout, .symbol_map = symbol_map};
    string_store_init(&model->strings, conversion, binary->path, &symbol_map->names);
}

void model_free(struct model *model)
{
    VECTOR_FREE(&model->probes);
    string_store_free(&model->strings);
    string_resolver_free(&model->resolver);
    source_files_free(&model->source_files);
    sorter_free(&model->functions);
    sorter_free(&model->unverified_functions);
    sorter_free(&model->sequences);
    sorter_free(&model->variables);
    intern_table_free(&model->dead_ranges);
    intern_table_free(&model->overlay_starts);
    VECTOR_FOR_EACH (slice, &model->slices)
        spill_buffer_free(&slice->contents);
    VECTOR_FREE(&model->slices);
    intern_table_free(&model->declarations);
    VECTOR_FREE(&model->folded_functions);
    VECTOR_FREE(&model->symbol_locations);
}

bool model_needs_range(const struct model *model, uint64_t start, uint64_t end)
{
    if (LIKELY(!model->probes.count))
        return true;
    size_t count = VECTOR_UPPER_BOUND(&model->probes, end - 1);
    return count && model->probes.items[count - 1].address >= start;
}

struct unit_declaration model_unpack_declaration(struct model *model, struct cursor *at,
                                                 bool is_function)
{
    struct unit_declaration declaration = declaration_unpack(at);
    if (declaration.continuation)
        model->complete_declaration(model->extractor_context, &declaration, is_function);
    return declaration;
}

bool model_charge_repeated_calls(struct model *model, uint64_t count)
{
    return atomic_fetch_add(&model->repeated_call_count, count) + count <=
               REPEATED_CALL_COUNT_MAX ||
           error_set(model->conversion->error, ERROR_LIMIT,
                     "%s: its inlined calls, counted in each address range of their function, are "
                     "over the limit of %d plus %d times their number",
                     model->binary->path, REPEATED_CALL_COUNT_MAX, CALL_COPIES_FACTOR);
}
