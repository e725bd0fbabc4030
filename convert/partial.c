#include "convert/partial.h"

#include "convert/extract/dwarf/priority.h"
#include "convert/extract/dwarf/unit_map.h"
#include "convert/model/folded.h"
#include "convert/pipeline.h"
#include "convert/symtab/section_map.h"
#include "format/object/identity.h"
#include "format/object/object_format.h"

/* Past this many units for one address, a full conversion is the cheaper way. */
enum { UNITS_PER_ADDRESS_MAX = 48 };

/* Costs are in bytes of `.debug_info` that a full conversion gets through in the same time. */
enum { LINE_BYTE_COST = 4, UNIT_COST = 1000, SYMBOL_COST = 200, REQUEST_COST = 100'000 };
enum { SELECTED_BYTE_COST = 4 }; /* with its line table, and on one thread */

struct partial_converter {
    struct pipeline pipeline;
    struct error error; /* once it is set, the converter gives no more results */
    struct convert_report report;
    struct unit_map map;
    bool has_map;
    uint64_t min_size, info_size, line_size;
    uint64_t request_cost;
    unsigned max_jobs;

    interval_map code_sections; /* by the addresses in the DWARF */

    /* The current request. */
    const uint64_t *addresses;
    size_t address_count;
    double cost_limit;
    VECTOR(struct address_probe) probes;
    bool *selected_flags; /* for each unit */
    struct unit_selection selection;
    bool needs_more_units, needs_full_conversion;
    struct symbol_map pruned_symbols;
    byte_vector index;
};

static void prepare_task(void *context, size_t task)
{
    struct partial_converter *converter = context;
    if (task == 0)
        converter->has_map =
            unit_map_build(&converter->map, converter->pipeline.info_file, &converter->error);
    else
        pipeline_read_symbols(&converter->pipeline);
}

static uint64_t get_dwarf_size(const struct object_file *file, const char *name)
{
    const struct object_section *section = object_file_find_dwarf(file, name);
    return section ? section->size : 0;
}

static void prepare_converter(void *context)
{
    struct partial_converter *converter = context;
    struct pipeline *pipeline = &converter->pipeline;
    if (!pipeline_find_inputs(pipeline) || pipeline->extractor != &dwarf_extractor ||
        pipeline->layout.overlays.count || !unit_map_is_possible(pipeline->info_file))
        return;
    converter->max_jobs = pipeline->conversion.jobs;
    converter->info_size = get_dwarf_size(pipeline->info_file, "info");
    converter->line_size = get_dwarf_size(pipeline->info_file, "line");
    if (converter->info_size < converter->min_size)
        return;
    /* Where code is at 0, every unit's discarded functions compete for it. */
    section_map_build(pipeline->info_file, true, &converter->code_sections);
    if (converter->code_sections.count && converter->code_sections.items->start > 1)
        parallel_for(pipeline->conversion.jobs, 2, prepare_task, converter);
    converter->selected_flags = ALLOCATE_ZEROED(bool, converter->map.offsets.count);
}

struct partial_converter *partial_converter_create(const struct object_file *binary,
                                                   const struct convert_options *options,
                                                   uint64_t min_size)
{
    struct partial_converter *converter = calloc(1, sizeof *converter);
    if (!converter)
        return nullptr;
    converter->min_size = min_size;
    if (pipeline_open(&converter->pipeline, binary, options, &converter->error, &converter->report))
        scope_run(&converter->pipeline.scope, prepare_converter, converter);
    if (converter->has_map && !error_is_set(&converter->error))
        return converter;
    partial_converter_destroy(converter);
    return nullptr;
}

void partial_converter_destroy(struct partial_converter *converter)
{
    if (converter)
        pipeline_close(&converter->pipeline);
    free(converter);
}

const struct object_file *
partial_converter_get_debug_file(const struct partial_converter *converter)
{
    return converter->pipeline.debug_file.fd >= 0 ? &converter->pipeline.debug_file : nullptr;
}

double partial_converter_get_cost(const struct partial_converter *converter)
{
    uint64_t line_cost = converter->line_size * LINE_BYTE_COST;
    uint64_t setup_cost = (converter->map.offsets.count * UNIT_COST) +
                          (converter->pipeline.symbol_map.symbols.count * SYMBOL_COST);
    return (double)(setup_cost + converter->request_cost +
                    (converter->map.has_line_coverage ? line_cost : 0)) /
           (double)(setup_cost + converter->info_size + line_cost);
}

/* Selects the first `max_count` units that overlap [start, end) and whose index is under
 * `index_end`, and sets `needs_more_units` if any is new. Returns whether there are no others. */
static bool select_units(struct partial_converter *converter, uint64_t start, uint64_t end,
                         uint32_t index_end, size_t max_count)
{
    uint64_t shift = converter->pipeline.layout.debug_file_shift;
    uint32_t previous = UINT32_MAX;
    size_t count = 0;
    VECTOR_FOR_EACH (range, &converter->map.ranges) {
        if (range->start >= end - shift || range->end <= start - shift ||
            range->value == previous || !interval_map_find(&converter->code_sections, range->start))
            continue;
        if (range->value >= index_end)
            break;
        if (count++ == max_count)
            return false;
        previous = range->value;
        converter->needs_more_units |= !converter->selected_flags[range->value];
        converter->selected_flags[range->value] = true;
    }
    return true;
}

/* Whether several functions' symbols start where the address's does. Then the count of sequences
 * there decides the name, and any unit that covers the address may add one. */
static bool has_distinct_aliases(const struct symbol_map *map, uint64_t address)
{
    const struct model_symbol *symbol = find_code_symbol(&map->symbols, address);
    struct window windows[2] = {};
    bool is_one =
        !symbol || symbols_are_one_function(map, find_symbol_group(&map->symbols, symbol->address),
                                            &windows[0], &windows[1]);
    VECTOR_FREE(&windows[0].bytes);
    VECTOR_FREE(&windows[1].bytes);
    return !is_one;
}

/* For an address that no selected unit has a line for. */
static void check_probe_without_line(struct partial_converter *converter, uint64_t address)
{
    struct pipeline *pipeline = &converter->pipeline;
    struct symbol_cursor cursor = symbol_cursor_create(&pipeline->symbol_map.symbols, address);
    const struct model_symbol *symbol =
        symbol_cursor_advance(&cursor, address, false, &(uint64_t){0});
    uint64_t dwarf_address = address - pipeline->layout.debug_file_shift;
    /* A symbol's file shows unless it is a variable's, which only all the units can tell. */
    converter->needs_full_conversion |=
        (symbol && symbol->file_name_offset) ||
        (interval_map_find(&converter->code_sections, dwarf_address) &&
         unit_map_has_line(&converter->map, pipeline->info_file, dwarf_address,
                           &pipeline->conversion));
}

/* If the address's sequence starts in a function of its own unit, no later unit can displace
 * either, so only the earlier ones that overlap it matter. Otherwise all that do. */
static void check_probe(struct partial_converter *converter, const struct address_probe *probe)
{
    const struct symbol_map *symbols = &converter->pipeline.symbol_map;
    uint64_t address = probe->address;

    bool has_aliases = has_distinct_aliases(symbols, address);
    /* lld leaves the sequences of folded functions outside their units' ranges. */
    converter->needs_full_conversion |= has_aliases && symbols->in_first_use_order;
    uint32_t index_end = UINT32_MAX;
    if (probe->own_priority && !has_aliases)
        index_end = (uint32_t)VECTOR_UPPER_BOUND(&converter->map.offsets,
                                                 get_unit_offset(probe->own_priority)) -
                    1;
    bool has_line = probe->sequence_end != 0;
    converter->needs_full_conversion |= !select_units(
        converter, has_line ? probe->sequence_start : address,
        has_line ? probe->sequence_end : address + 1, index_end, UNITS_PER_ADDRESS_MAX);
    if (!has_line && !converter->needs_more_units && !converter->needs_full_conversion)
        check_probe_without_line(converter, address);
}

/* For items that start with an address. */
static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Keeps only the symbols that cover a probe, with their aliases. */
static void prune_symbols(struct partial_converter *converter, struct model *model)
{
    const model_symbol_vector *all = &model->symbol_map->symbols;
    u64_vector starts = {};
    VECTOR_FOR_EACH (probe, &model->probes) {
        for (int is_code_only = 0; is_code_only < 2; is_code_only++) {
            struct symbol_cursor cursor = symbol_cursor_create(all, probe->address);
            const struct model_symbol *symbol =
                symbol_cursor_advance(&cursor, probe->address, is_code_only, &(uint64_t){0});
            if (symbol)
                VECTOR_PUSH(&starts, symbol->address);
        }
    }
    VECTOR_FOR_EACH (function, &model->folded_functions)
        VECTOR_PUSH(&starts, function->address);
    if (starts.count)
        qsort(starts.items, starts.count, sizeof *starts.items, compare_addresses);
    model_symbol_vector kept = converter->pruned_symbols.symbols;
    kept.count = 0;
    for (size_t i = 0; i < starts.count; i++) {
        struct symbol_group group = find_symbol_group(all, starts.items[i]);
        if (!i || starts.items[i] != starts.items[i - 1])
            VECTOR_APPEND(&kept, group.first, group.count);
    }
    VECTOR_FREE(&starts);
    link_enclosing_symbols(&kept);
    converter->pruned_symbols = *model->symbol_map;
    converter->pruned_symbols.symbols = kept;
    model->symbol_map = &converter->pruned_symbols;
}

static bool accept_model(void *context, struct model *model)
{
    struct partial_converter *converter = context;
    converter->needs_more_units = false;
    model->conversion->jobs = converter->max_jobs; /* for unit_map_has_line */
    VECTOR_FOR_EACH (probe, &model->probes)
        if (probe->address != UINT64_MAX && !converter->needs_full_conversion)
            check_probe(converter, probe);
    if (converter->needs_more_units || converter->needs_full_conversion)
        return false;
    prune_symbols(converter, model);
    model->conversion->jobs = 1;
    return true;
}

/* The last probe, where no code can be, keeps the list from being empty. */
static void start_request(struct partial_converter *converter)
{
    converter->needs_full_conversion = false;
    converter->probes.count = 0;
    for (size_t i = 0; i <= converter->address_count; i++) {
        uint64_t address = i < converter->address_count ? converter->addresses[i] : UINT64_MAX;
        bool is_tagged =
            converter->pipeline.binary->format->get_index_flags(converter->pipeline.binary) &
            HEADER_TAGGED;
        VECTOR_PUSH(
            &converter->probes,
            (struct address_probe){.address = is_tagged ? address_untag(address) : address});
    }
    qsort(converter->probes.items, converter->probes.count, sizeof *converter->probes.items,
          compare_addresses);
    memset(converter->selected_flags, 0, converter->map.offsets.count);
    VECTOR_FOR_EACH (unit, &converter->map.unmapped_units)
        converter->selected_flags[*unit] = converter->address_count > 0;
    VECTOR_FOR_EACH (probe, &converter->probes)
        if (probe->address != UINT64_MAX)
            select_units(converter, probe->address, probe->address + 1, UINT32_MAX, 1);
}

/* Lists the selected units, and charges for them. False if that would pass the cost limit. */
static bool update_selection(struct partial_converter *converter)
{
    const u64_vector *offsets = &converter->map.offsets;
    struct unit_selection *selection = &converter->selection;
    selection->map = &converter->map;
    selection->offsets.count = 0;
    uint64_t size = 0;
    for (size_t i = 0; i < offsets->count; i++) {
        if (!converter->selected_flags[i])
            continue;
        uint64_t end = i + 1 < offsets->count ? offsets->items[i + 1] : converter->info_size;
        size += end - offsets->items[i];
        VECTOR_PUSH(&selection->offsets, offsets->items[i]);
    }
    unsigned jobs = (unsigned)MIN(converter->max_jobs, MAX(selection->offsets.count / 2, 1));
    converter->pipeline.conversion.jobs = jobs;
    uint64_t cost = REQUEST_COST + (size * SELECTED_BYTE_COST / jobs);
    converter->request_cost += cost;
    if (partial_converter_get_cost(converter) <= converter->cost_limit)
        return true;
    converter->request_cost -= cost;
    return false;
}

static void run_request(void *context)
{
    struct partial_converter *converter = context;
    struct pipeline *pipeline = &converter->pipeline;
    struct index_builder builder = {};
    bool is_built = false;
    start_request(converter);
    converter->needs_more_units = true;
    while (converter->needs_more_units && !converter->needs_full_conversion &&
           !error_is_set(&converter->error) && update_selection(converter)) {
        converter->needs_more_units = false;
        struct pipeline_attempt attempt = {&converter->selection, converter->probes.items,
                                           converter->probes.count, accept_model, converter};
        is_built = pipeline_run(pipeline, &attempt, &builder);
    }
    VECTOR_FREE(&converter->index);
    if (is_built && !converter->report.missing) {
        pipeline_fill_header(pipeline, &builder.header);
        builder.header.id = pipeline->binary->id.kind
                                ? pipeline->binary->id
                                : (struct identity){.kind = ID_HASHES, .size = 2 * ID_HASH_SIZE};
        converter->index = index_builder_finish(&builder);
    }
    index_builder_free(&builder);
}

void *partial_converter_convert(struct partial_converter *converter, const uint64_t *addresses,
                                size_t count, double max_cost, size_t *size)
{
    converter->cost_limit = partial_converter_get_cost(converter) + max_cost;
    converter->addresses = addresses;
    converter->address_count = count;
    if (error_is_set(&converter->error) || converter->report.missing ||
        !scope_run(&converter->pipeline.scope, run_request, converter) || !converter->index.count)
        return nullptr;
    void *index = malloc(converter->index.count);
    *size = converter->index.count;
    return index ? memcpy(index, converter->index.items, *size) : nullptr;
}
