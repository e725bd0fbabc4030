#include "convert/model/names.h"

#include "convert/model/folded.h"
#include "convert/support/name_paths.h"
#include "format/index/layout.h"

/* A slot is an index in name_indexes.all, or past those, an index in the folded functions. */
struct name_numbering {
    struct model *model;
    struct name_indexes *indexes;
    size_t slot_count;
    struct sorter requests; /* a string's sort key, with one slot */
    struct sorter names;    /* a name, with its slots */
    struct sorter_batch batch;
    u32_vector slots;
    byte_vector rewritten_name;
    struct window symbol_names;
};

static void request_name(struct name_numbering *numbering, string_ref ref, size_t slot)
{
    if (!ref)
        return;
    uint32_t payload = (uint32_t)slot;
    sorter_batch_add_address(&numbering->batch, string_ref_get_sort_key(ref), &payload,
                             sizeof payload);
    sorter_add_if_full(&numbering->requests, &numbering->batch,
                       numbering->model->conversion->run_size);
}

static void request_names(struct name_numbering *numbering)
{
    const struct model *model = numbering->model;
    size_t slot = 0;
    for (uint32_t id = 0; id < model->declarations.count; id++) {
        const struct declaration *declaration = model_get_declaration(model, id);
        request_name(numbering, declaration->linkage_name, slot++);
        request_name(numbering,
                     !declaration->linkage_name || model_get_detail(model) == DETAIL_FULL
                         ? declaration->name
                         : 0,
                     slot++);
    }
    VECTOR_FOR_EACH (symbol, &model->symbol_map->symbols)
        request_name(numbering, string_ref_create(STRINGS_OF_SYMBOLS, symbol->name_offset), slot++);
    slot = numbering->slot_count;
    VECTOR_FOR_EACH (function, &model->folded_functions) {
        const struct declaration *declaration =
            model_get_declaration(model, function->declaration_id);
        VECTOR_PUSH(&numbering->indexes->naming_symbols, UINT32_MAX);
        request_name(numbering,
                     declaration->linkage_name ? declaration->linkage_name : declaration->name,
                     slot++);
    }
    sorter_add_rest(&numbering->requests, &numbering->batch);
}

static void choose_naming_symbol(struct name_numbering *numbering, size_t index,
                                 struct string_view text)
{
    const struct model *model = numbering->model;
    const struct folded_function *function = &model->folded_functions.items[index];
    struct function_name name = {
        text, model_get_declaration(model, function->declaration_id)->linkage_name != 0};
    struct symbol_group group = find_symbol_group(&model->symbol_map->symbols, function->address);
    numbering->indexes->naming_symbols.items[index] =
        (uint32_t)find_naming_symbol(model->symbol_map, group, name, &numbering->symbol_names);
}

/* Adds a name for the gathered slots, and clears them. */
static void add_name(struct name_numbering *numbering, struct string_view name)
{
    const struct model *model = numbering->model;
    byte_vector *rewritten = &numbering->rewritten_name;
    rewritten->count = 0;
    if (name_rewrite_paths(name, model->conversion->options, rewritten))
        name = (struct string_view){rewritten->count ? (const char *)rewritten->items : "",
                                    rewritten->count};
    if (name.size > STRING_SIZE_MAX)
        error_set(model->conversion->error, ERROR_LIMIT,
                  "%s: the name \"%.40s...\" is over the limit of 16 MiB", model->binary->path,
                  name.text);
    else if (name.size && numbering->slots.count)
        sorter_batch_add(&numbering->batch, name, numbering->slots.items,
                         numbering->slots.count * sizeof(uint32_t));
    sorter_add_if_full(&numbering->names, &numbering->batch, 2 * model->conversion->run_size);
    numbering->slots.count = 0;
}

static void read_names(struct name_numbering *numbering)
{
    struct string_reader reader = {.store = &numbering->model->strings, .verifies_sections = true};
    struct sorted_record request;
    for (bool has_request = sorter_read(&numbering->requests, &request); has_request;) {
        uint64_t key = sorted_record_get_address(&request);
        struct string_view name = string_reader_read(&reader, key);
        for (; has_request && sorted_record_get_address(&request) == key;
             has_request = sorter_read(&numbering->requests, &request)) {
            uint32_t slot;
            memcpy(&slot, request.payload.at, sizeof slot);
            if (slot < numbering->slot_count)
                VECTOR_PUSH(&numbering->slots, slot);
            else
                choose_naming_symbol(numbering, slot - numbering->slot_count, name);
        }
        add_name(numbering, name);
    }
    string_reader_close(&reader);
}

static void assign_indexes(struct name_numbering *numbering, name_visitor *visit, void *context)
{
    byte_vector previous = {};
    uint32_t index = 0;
    visit(context, (struct string_view){"", 0});
    for (struct sorted_record name; sorter_read(&numbering->names, &name);) {
        if (!string_view_equals(
                name.key, (struct string_view){(const char *)previous.items, previous.count})) {
            index++;
            visit(context, name.key);
            previous.count = 0;
            VECTOR_APPEND(&previous, name.key.text, name.key.size);
        }
        for (uint32_t slot; cursor_get_remaining(&name.payload);
             cursor_skip(&name.payload, sizeof slot)) {
            memcpy(&slot, name.payload.at, sizeof slot);
            numbering->indexes->all[slot] = index;
        }
    }
    VECTOR_FREE(&previous);
}

void model_number_names(struct model *model, const char *const *section_names, size_t section_count,
                        name_visitor *visit, void *context, struct name_indexes *indexes)
{
    size_t first_symbol = 2 * (size_t)model->declarations.count;
    size_t first_section = first_symbol + model->symbol_map->symbols.count;
    struct name_numbering numbering = {
        .model = model, .indexes = indexes, .slot_count = first_section + section_count};
    if (numbering.slot_count + model->folded_functions.count > UINT32_MAX)
        memory_fail_overflow("the number of names");
    request_names(&numbering);
    read_names(&numbering);
    for (size_t i = 0; i < section_count; i++) {
        VECTOR_PUSH(&numbering.slots, (uint32_t)(first_section + i));
        add_name(&numbering, string_view_create(section_names[i]));
    }
    sorter_add_rest(&numbering.names, &numbering.batch);
    indexes->declarations = indexes->all = ALLOCATE_ZEROED(uint32_t, numbering.slot_count);
    indexes->symbols = indexes->all + first_symbol;
    indexes->sections = indexes->all + first_section;
    assign_indexes(&numbering, visit, context);
    VECTOR_FREE(&numbering.slots);
    VECTOR_FREE(&numbering.rewritten_name);
    VECTOR_FREE(&numbering.symbol_names.bytes);
}

void model_prefer_naming_symbols(struct model *model, struct name_indexes *indexes)
{
    const model_symbol_vector *symbols = &model->symbol_map->symbols;
    for (size_t i = 0; i < model->folded_functions.count; i++) {
        struct symbol_group group =
            find_symbol_group(symbols, model->folded_functions.items[i].address);
        size_t preferred = MIN(indexes->naming_symbols.items[i], group.count - 1);
        uint32_t *names = indexes->symbols + (group.first - symbols->items);
        uint32_t displaced = names[group.count - 1];
        names[group.count - 1] = names[preferred];
        names[preferred] = displaced;
        symbol_group_prefer(group, preferred);
    }
}

void name_indexes_free(struct name_indexes *indexes)
{
    memory_free(indexes->all);
    VECTOR_FREE(&indexes->naming_symbols);
}
